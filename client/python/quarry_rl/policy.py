"""What a learner has learned, as rules to read and as code to take away."""

from quarry_rl import messages as pb
from quarry_rl._connection import Connection


class Policy:
    """One seat's latest policy: `Session.policy` and `Agent.policy`.

    Wherever `rules` is asked for, give what `distil` returned, or text in the goal language.
    """

    def __init__(self, connection: Connection, session: str, seat: str | None = None) -> None:
        self._connection = connection
        self._source = pb.PolicySource(name=f"sessions/{session}", seat=seat)

    def rules(self, max_rules: int | None = None) -> pb.MapRules:
        """The map's own rules, the most used first."""
        request = pb.ListMapRulesRequest(policy=self._source, max_rules=max_rules)
        return self._connection.call("ListMapRules", request, pb.MapRules)

    def distil(self, max_rules: int = 12, *, observations: bytes = b"") -> pb.WordRules:
        """A short list of rules in words, fitted where it plays or else on packed observations."""
        request = pb.DistilRulesRequest(policy=self._source, max_rules=max_rules)
        request.policy.observations = observations
        return self._connection.call("DistilRules", request, pb.WordRules)

    def evaluate_rules(
        self, rules: pb.WordRules | str, episodes: int = 100, *, seed: int | None = None
    ) -> pb.WordRules:
        """Score a list beside the policy, in the hosted environment."""
        evaluation = pb.EvaluationConfig(episodes=episodes, seed=seed)
        request = pb.EvaluateRulesRequest(
            policy=self._source, rules=_text(rules), evaluation=evaluation
        )
        return self._connection.call("EvaluateRules", request, pb.WordRules)

    def export(self, format: str, *, rules: pb.WordRules | str = "", name: str = "") -> str:
        """The map, or else `rules`, as "fll", "json" or "c". `name` starts every name in it."""
        request = pb.ExportPolicyRequest(
            policy=self._source, format=format, rules=_text(rules), name=name
        )
        return self._connection.call("ExportPolicy", request, pb.ExportPolicyResponse).text


def apply_rules(
    connection: Connection, config: pb.SessionConfig, rules: pb.WordRules | str, view: pb.View
) -> bytes:
    """The packed actions that a list takes in the client's own environment."""
    (player,) = config.seats.values()
    request = pb.ApplyRulesRequest(
        spec=config.client_env,
        action_levels=int(player.options.get("action_levels", 0)),
        rules=_text(rules),
        observations=view.observations,
        masks=view.masks,
    )
    return connection.call("ApplyRules", request, pb.ApplyRulesResponse).actions


def _text(rules: pb.WordRules | str) -> str:
    return rules if isinstance(rules, str) else rules.text
