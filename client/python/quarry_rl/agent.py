"""A learner on the server, at work on the user's own environment."""

import contextlib
import functools
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import VectorEnv
from numpy.typing import NDArray

from quarry_rl import messages as pb
from quarry_rl._arguments import count, seed_from, whole
from quarry_rl._connection import Connection
from quarry_rl._evaluation import Chooser, Evaluation
from quarry_rl._judge import Judge
from quarry_rl._link import Link
from quarry_rl._reports import MASK, Info, Reporter
from quarry_rl._training import AnyEnv, LearnerStream, first_start, train
from quarry_rl.checkpoints import FilePath
from quarry_rl.errors import InterruptedEpisodeError, InvalidArgumentError
from quarry_rl.policy import apply_rules
from quarry_rl.scores import Score
from quarry_rl.session import Session, create_session, give_lessons, progress_bar, show_return
from quarry_rl.spaces import FLOAT, Codec, seat_codecs
from quarry_rl.transitions import Transitions, cut_rows, pack_transitions

# Far from the seeds that training uses.
_EVALUATION_SEED = 1 << 40
_DISTILLING_SEED = 1 << 41
_STATUS_SECONDS = 0.5
# Within the server's limits on one call, for the widest spaces.
_PREDICTED_ROWS = 8192


class Agent:
    """`Client.learner`, `Client.load` and `Client.agent` make these.

    Three entries of the environment's `info` mean something. "action_mask" has a flag for each
    action that may be chosen next, "applied_action" is what was really done if that was not the
    action chosen, and "is_success" says how an episode ended.
    """

    def __init__(
        self,
        connection: Connection,
        session: pb.Session,
        *,
        disposable: bool = False,
        detect_masks: bool = False,
        ignore_masks: bool = False,
    ) -> None:
        self._connection = connection
        self.session = Session(connection, session.name)
        self.policy = self.session.policy()
        self._config = session.config
        self._spec = session.spec.seats[0]
        self._observations, self._actions = seat_codecs(session, self._spec)
        self.observation_space = self._observations.space
        self.action_space = self._actions.space
        # Both hold only until the agent first learns.
        if disposable:
            connection.disposable.add(session.name)
        self._detect_masks = detect_masks and all(d.whole for d in self._spec.action)
        self._ignore_masks = ignore_masks
        self._stream: LearnerStream | None = None
        # Set while an episode that `begin` started is in progress.
        self._reporter: Reporter | None = None
        connection.adopt(self)

    def __repr__(self) -> str:
        return f"Agent({self._config.seats[self._spec.name].name!r}, session={self.session.name!r})"

    @property
    def steps(self) -> int:
        """The environment steps that it has learned from."""
        return self.session.progress().steps

    def learn(
        self, env: AnyEnv, steps: int, *, seed: int | None = None, progress: bool | None = None
    ) -> "Agent":
        """Reset an `Env` or a `VectorEnv`, and learn from `steps` more transitions in it.

        The reset is seeded with `seed`, or else with the agent's seed plus its steps so far. A
        vector environment's last step may go past `steps`. If the server restarts, learning goes
        on from its last autosave, with a warning.
        """
        steps = whole(steps, "steps")
        codecs, rows = self._codecs_of(env)
        start = first_start(
            env, self._config.seed + self.steps if seed is None else seed_from(seed)
        )
        done, status_due = 0, 0.0
        with progress_bar(progress, "learning", steps) as bar:
            while done < steps:
                stream = self._open(masked=MASK in start[1])
                reporter = Reporter(self._spec, *codecs, rows, self._config.client_env.info)
                try:
                    for made in train(env, start, stream, reporter, steps - done):
                        done += made
                        if bar.update(made) and time.monotonic() > status_due:
                            status_due = time.monotonic() + _STATUS_SECONDS
                            show_return(bar, self.session.progress())
                except InterruptedEpisodeError as error:
                    warnings.warn(f"{error}; going on from step {self.steps}", stacklevel=2)
                    start = env.reset()
        return self

    def begin(self, observation: Any, info: Info | None = None) -> Any:
        """Start an episode in a loop of your own, and get the first action."""
        stream = self._open(masked=MASK in (info or {}))
        codecs = self._observations, self._actions
        reporter = Reporter(self._spec, *codecs, None, self._config.client_env.info)
        chosen = stream.begin(reporter.view(observation, info or {}), 1, pb.RESTART_MANUAL)
        self._reporter = reporter
        return self._actions.unpack(chosen)

    def step(
        self,
        observation: Any,
        reward: float,
        terminated: bool = False,
        truncated: bool = False,
        info: Info | None = None,
    ) -> Any:
        """Learn from what the last action did, and get the next; None if the episode has ended."""
        if self._reporter is None or self._stream is None:
            raise ResetNeeded("no episode is in progress; call begin() before step()")
        outcome = self._reporter.outcome(observation, reward, terminated, truncated, info or {})
        ended = bool(terminated or truncated)
        try:
            chosen = self._stream.report(outcome, last=ended)
        except InterruptedEpisodeError as error:
            warnings.warn(f"{error}; going on from step {self.steps}", stacklevel=2)
            if not ended:
                return self.begin(observation, info)
        if ended:
            self._reporter = None
            return None
        return self._actions.unpack(chosen)

    def predict(self, observation: Any, mask: Any = None) -> Any:
        """The greedy action, or a batch of them for a batch of observations. Learns nothing."""
        rows, response = self._predict(observation, mask, values=False)
        return self._actions.unpack(response.actions, rows)

    def values(self, observation: Any) -> tuple[Any, NDArray[np.float32]]:
        """The actions that it chooses among, as a batch, and the value of each."""
        rows, response = self._predict(observation, None, values=True)
        choices = len(response.menu) // (FLOAT.itemsize * self._actions.width)
        values = np.frombuffer(response.values, FLOAT).copy()
        menu = self._actions.unpack(response.menu, choices)
        return menu, values if rows is None else values.reshape(rows, choices)

    def evaluate(
        self,
        env: AnyEnv,
        episodes: int = 100,
        *,
        seed: int | None = None,
        max_steps: int | None = None,
        rules: pb.WordRules | str | None = None,
    ) -> Score:
        """Play greedy episodes, seeded from `seed` up, and learn nothing. `rules` play instead.

        With no seed, the starts are a fixed set that training does not use.

        An episode is a success if `info["is_success"]` says so or, without that, if its return
        reaches `env.spec.reward_threshold`. It is cut short at `max_steps`, which is the
        environment's own limit if it declares one, and otherwise 10,000.
        """
        seed = _EVALUATION_SEED if seed is None else seed_from(seed)
        if rules is None:
            return self._score(env, self._choose, episodes, seed, max_steps)
        choose = functools.partial(apply_rules, self._connection, self._config, rules)
        return self._score(env, choose, episodes, seed, max_steps)

    def teach(self, source: Transitions | FilePath, *, recorded_seat: str = "") -> int:
        """Learn from transitions, or from a file of them, and return how many there were."""
        if not isinstance(source, Transitions):
            taught = self.session.teach(source, recorded_seat=recorded_seat)
            self._commit(masked=False)
            return taught
        self._commit(masked=source.masks is not None)
        lessons = pack_transitions(
            source, self._config.client_env, self._observations, self._actions
        )
        return give_lessons(self._connection, self.session.name, "", lessons)

    def rules(self, max_rules: int | None = None) -> pb.MapRules:
        """The map's own rules, the most used first."""
        return self.policy.rules(max_rules)

    def distil(
        self, env: AnyEnv | None = None, max_rules: int = 12, *, episodes: int = 10
    ) -> pb.WordRules:
        """A short list of rules in words, fitted to what it meets in greedy episodes in `env`."""
        met: list[bytes] = []

        def choose(view: pb.View) -> bytes:
            met.append(view.observations)
            return self._choose(view)

        if env is not None:
            self._score(env, choose, episodes, _DISTILLING_SEED, None)
        return self.policy.distil(max_rules, observations=b"".join(met))

    def export(self, format: str, *, rules: pb.WordRules | str = "", name: str = "") -> str:
        """The map, or else `rules`, as "fll", "json" or "c"."""
        return self.policy.export(format, rules=rules, name=name)

    def explain_goal(self) -> pb.GoalExplanation:
        request = pb.ExplainGoalRequest(config=self._config)
        return self._connection.call("ExplainGoal", request, pb.GoalExplanation)

    def save(self, path: FilePath) -> Path:
        """Write a checkpoint that `Client.load` and the `quarry` command can read."""
        return self.session.save(path)

    def close(self) -> None:
        """Let go of the session. The server keeps it if it has a name or has learned anything."""
        stream, self._stream, self._reporter = self._stream, None, None
        if stream:
            stream.close()
        self._connection.dispose(self.session.name)

    def _commit(self, *, masked: bool) -> None:
        """Called before anything is learned. Masks must be declared when a session is made."""
        if self._detect_masks and masked:
            config = pb.SessionConfig()
            config.CopyFrom(self._config)
            config.client_env.seats[0].masked = True
            self.session.delete()
            request = pb.CreateSessionRequest(name=self.session.name, config=config)
            session = create_session(self._connection, request)
            self._config, self._spec = session.config, session.spec.seats[0]
        self._detect_masks = False
        self._connection.disposable.discard(self.session.name)

    def _open(self, *, masked: bool) -> LearnerStream:
        self._commit(masked=masked)
        if masked and not (self._spec.masked or self._ignore_masks):
            warnings.warn(
                f"{MASK} is ignored: the agent was made without masked=True", stacklevel=3
            )
        self._reporter = None
        if self._stream is None:
            types = pb.PlayEnvironmentRequest, pb.PlayEnvironmentResponse
            join = pb.Join(session=self.session.name)
            self._stream = LearnerStream(Link(self._connection, "PlayEnvironment", types, join))
        return self._stream

    def _choose(self, view: pb.View) -> bytes:
        request = pb.PredictRequest(session=self.session.name, view=view)
        return self._connection.call("Predict", request, pb.PredictResponse).actions

    def _score(
        self, env: AnyEnv, choose: Chooser, episodes: int, seed: int, max_steps: int | None
    ) -> Score:
        episodes = count(episodes, "episodes")
        codecs, rows = self._codecs_of(env)
        limit = count(max_steps or (env.spec and env.spec.max_episode_steps) or 10_000, "max_steps")
        reporter = Reporter(self._spec, *codecs, rows)
        has_goal = self._config.seats[self._spec.name].goal.text
        judge = Judge(self._connection, self._config, reporter) if has_goal else None
        with contextlib.closing(judge) if judge else contextlib.nullcontext():
            return Evaluation(choose, reporter, limit, judge).score(env, episodes, seed)

    def _predict(
        self, observation: Any, mask: Any, *, values: bool
    ) -> tuple[int | None, pb.PredictResponse]:
        if mask is not None and not self._spec.masked:
            raise InvalidArgumentError("this agent takes no mask; make it with masked=True")
        rows = self._observations.rows_in(observation)
        reporter = Reporter(self._spec, self._observations, self._actions, rows)
        view = reporter.view(observation, {} if mask is None else {MASK: mask})
        if rows == 0:
            raise InvalidArgumentError("the batch of observations is empty")
        answers = []
        for first in range(0, rows or 1, _PREDICTED_ROWS):
            columns = {"observations": view.observations, "masks": view.masks}
            part = pb.View(**cut_rows(columns, rows or 1, first, first + _PREDICTED_ROWS))
            request = pb.PredictRequest(session=self.session.name, view=part, values=values)
            answers.append(self._connection.call("Predict", request, pb.PredictResponse))
        if len(answers) > 1:
            answers[0].actions = b"".join(answer.actions for answer in answers)
            answers[0].values = b"".join(answer.values for answer in answers)
        return rows, answers[0]

    def _codecs_of(self, env: AnyEnv) -> tuple[tuple[Codec, Codec], int | None]:
        """Codecs for the environment's own spaces, which may be laid out in another way."""
        if not hasattr(env, "observation_space"):
            raise InvalidArgumentError(
                f"env is {env!r:.60}; give a Gymnasium environment, as `make` returns"
            )
        if isinstance(env, VectorEnv):
            spaces, rows = (env.single_observation_space, env.single_action_space), env.num_envs
        else:
            spaces, rows = (env.observation_space, env.action_space), None
        observations, actions = Codec(spaces[0], "observation"), Codec(spaces[1], "action")
        if observations.width != self._observations.width:
            raise InvalidArgumentError(
                f"the environment's observation space is {spaces[0]}, with {observations.width} "
                f"dimensions; the agent's is {self.observation_space}"
            )
        if actions.width != self._actions.width or any(
            (theirs.whole and not ours.whole) or ours.low < theirs.low or ours.high > theirs.high
            for ours, theirs in zip(self._spec.action, actions.dimensions(), strict=True)
        ):
            raise InvalidArgumentError(
                f"the environment's action space is {spaces[1]}; the agent's is {self.action_space}"
            )
        return (observations, actions), rows
