"""Has the server say how well episodes that were played here met a goal."""

import secrets
from typing import Any

import numpy as np

from quarry_rl import messages as pb
from quarry_rl._connection import Connection
from quarry_rl._link import Link, check
from quarry_rl._reports import Info, Reporter
from quarry_rl.session import Session

# As many as a session's `recent` score covers.
_MOST_EPISODES = 100


class Judge:
    """Replays episodes into a passing session that has the agent's goal and no learner."""

    def __init__(self, connection: Connection, agent: pb.SessionConfig, played: Reporter) -> None:
        (player,) = agent.seats.values()
        config = pb.SessionConfig(
            client_env=agent.client_env, learner=pb.Player(name="random"), goal=player.goal
        )
        seat = config.client_env.seats[0]
        seat.masked = False
        self._reporter = Reporter(
            seat, played.observations, played.actions, played.rows, agent.client_env.info
        )
        self._session = Session(connection, f"judge-{secrets.token_hex(8)}")
        types = pb.PlayEnvironmentRequest, pb.PlayEnvironmentResponse
        join = pb.Join(session=self._session.name, create=config)
        self._link = Link(connection, "PlayEnvironment", types, join)
        self.close = self._link.close
        self._room = _MOST_EPISODES
        # Which of the leading copies are in an episode that is being judged.
        self._playing = np.zeros(0, bool)

    def begin(self, observation: Any, info: Info, episodes: int) -> None:
        readable = all(name in info for name in self._reporter.columns)
        copies = min(episodes, self._room) if readable else 0
        self._room -= copies
        self._playing = np.ones(copies, bool)
        if copies:
            view = self._leading_view(self._reporter.view(observation, info))
            begin = pb.Begin(view=view, copies=copies, restart=pb.RESTART_MANUAL)
            check(self._link.ask(pb.PlayEnvironmentRequest(begin=begin)))

    def step(self, step: Any, chosen: bytes, *, cut: bool) -> None:
        if not self._playing.any():
            return
        reporter, rows = self._reporter, self._reporter.rows or 1
        whole = reporter.outcomes(step, chosen) if reporter.rows else reporter.outcome(*step)
        terminated, truncated = (np.array(flags, bool).reshape(rows) for flags in step[2:4])
        ended = terminated | truncated
        # Here no copy starts again, so its view is its episode's last.
        for field, finals in whole.final_view.ListFields():
            table = (
                np.frombuffer(getattr(whole.view, field.name), np.uint8).reshape(rows, -1).copy()
            )
            table[ended] = np.frombuffer(finals, np.uint8).reshape(ended.sum(), -1)
            setattr(whole.view, field.name, table.tobytes())
        outcome = pb.Outcome(
            view=self._leading_view(whole.view),
            rewards=self._leading(whole.rewards),
            terminated=self._leading(terminated.tobytes()),
            truncated=self._leading((truncated | cut).tobytes()),
            verdicts=self._leading(whole.verdicts),
            applied_actions=self._leading(whole.applied_actions or chosen),
        )
        self._playing &= ~(ended | cut)[: len(self._playing)]
        last = not self._playing.any()
        check(self._link.ask(pb.PlayEnvironmentRequest(outcome=outcome, last=last)))

    def mean_degree(self) -> float | None:
        # Pausing waits for the last step to be counted.
        return self._session.pause().recent.mean_degree if self._room < _MOST_EPISODES else None

    def _leading_view(self, view: pb.View) -> pb.View:
        return pb.View(observations=self._leading(view.observations), info=self._leading(view.info))

    def _leading(self, packed: bytes) -> bytes:
        return packed[: len(packed) // (self._reporter.rows or 1) * len(self._playing)]
