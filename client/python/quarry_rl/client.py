"""The way in: `connect`, and the client that it returns."""

import contextlib
import math
import os
import secrets
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from gymnasium.vector import AutoresetMode

from quarry_rl import messages as pb
from quarry_rl._arguments import count, seed_from, whole
from quarry_rl._config import (
    Options,
    checks_kind,
    environment_options,
    goal_message,
    player_message,
    target_message,
)
from quarry_rl._connection import Connection
from quarry_rl._credentials import Credentials
from quarry_rl._private_server import PrivateServer
from quarry_rl.agent import Agent
from quarry_rl.checkpoints import Checkpoints, FilePath
from quarry_rl.env import Env
from quarry_rl.errors import InvalidArgumentError, QuarryError
from quarry_rl.seat_env import SeatEnv
from quarry_rl.session import Session, create_session
from quarry_rl.spaces import Codec, Space, annotate
from quarry_rl.studies import Comparison, describe_study, run_study
from quarry_rl.vector_env import RESTARTS, VectorEnv

if TYPE_CHECKING:
    from quarry_rl.parallel_env import ParallelEnv
    from quarry_rl.sb3 import VecEnv

# Long enough for a server that was started at the same moment.
_CONNECT_SECONDS = 3.0


def connect(
    address: str | None = None,
    *,
    credentials: FilePath | None = None,
    data_dir: FilePath | None = None,
    reconnect_seconds: float = 60.0,
) -> "Client":
    """Connect to "HOST:PORT" or "unix:PATH", or with a file from `quarryd credentials`.

    QUARRY_SERVER and QUARRY_CREDENTIALS stand in for the two. With none of these, start the quarryd
    on PATH, which stops when the client closes. Its sessions go with it, unless it is given a
    `data_dir`. A lost link is tried again for `reconnect_seconds`.
    """
    if not (address or credentials or data_dir):
        address, credentials = map(os.environ.get, ("QUARRY_SERVER", "QUARRY_CREDENTIALS"))
    if data_dir and (address or credentials):
        raise InvalidArgumentError("data_dir is for a private server; give it alone")
    if credentials:
        secret = Credentials.read(credentials)
        connection = Connection(address or secret.address, reconnect_seconds, credentials=secret)
    elif address:
        connection = Connection(address, reconnect_seconds)
    else:
        server = PrivateServer(data_dir)
        # Nobody would bring this server back, so there is nothing to wait for.
        connection = Connection(server.address, 0.0, server=server)
    try:
        connection.greet(_CONNECT_SECONDS)
    except BaseException:
        connection.close()
        raise
    return Client(connection)


class Client:
    """One server. Closing the client closes everything that it made."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.address = connection.address
        self.checkpoints = Checkpoints(connection)

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.connection.close()

    def environments(self) -> dict[str, pb.EnvironmentInfo]:
        """What the server can host, with spaces and options, by name."""
        request = pb.ListEnvironmentsRequest()
        catalog = self.connection.call("ListEnvironments", request, pb.ListEnvironmentsResponse)
        return {info.name: info for info in catalog.environments}

    def learners(self) -> dict[str, pb.LearnerInfo]:
        request = pb.ListLearnersRequest()
        catalog = self.connection.call("ListLearners", request, pb.ListLearnersResponse)
        return {info.name: info for info in catalog.learners}

    def make(self, env: str, *, render_mode: str | None = None, **options: Any) -> Env:
        """A hosted environment. `options` are its own, and `goal` and `goal_options`."""
        return Env(self.connection, self.remote_config(env, **options), render_mode)

    def make_vec(
        self,
        env: str,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        **options: Any,
    ) -> VectorEnv:
        """From 1 to 65,536 copies of a hosted environment."""
        config = self.remote_config(env, **options)
        config.copies = count(num_envs, "num_envs")
        config.restart = RESTARTS[AutoresetMode(autoreset_mode)]
        return VectorEnv(self.connection, config, render_mode)

    def make_sb3(self, env: str, num_envs: int = 1, **options: Any) -> "VecEnv":
        """As `make_vec`, as a Stable-Baselines3 `VecEnv`."""
        from quarry_rl.sb3 import VecEnv

        mode = AutoresetMode.SAME_STEP
        return VecEnv(self.make_vec(env, num_envs, autoreset_mode=mode, **options))

    def make_parallel(
        self,
        env: str,
        *,
        seats: Mapping[str, str] | None = None,
        render_mode: str | None = None,
        **options: Any,
    ) -> "ParallelEnv":
        """A hosted game as a PettingZoo `ParallelEnv`, with its seats as the agents.

        A seat with a default player is left to it. `seats` gives other seats to scripts, or takes
        them: `{"hunter_3": "surround", "prey": "remote"}`.
        """
        from quarry_rl.parallel_env import ParallelEnv

        config = self.remote_config(env, **options)
        for seat, player in (seats or {}).items():
            config.seats[seat].name = player
        return ParallelEnv(self.connection, config, render_mode)

    def join(
        self, session: str, seat: str, *, replace: bool = False, render_mode: str | None = None
    ) -> SeatEnv:
        """A remote seat of a session. `replace` takes it even from a client that is connected."""
        return SeatEnv(self.connection, session, seat, replace=replace, render_mode=render_mode)

    def remote_config(
        self,
        env: str,
        *,
        goal: str | None = None,
        goal_options: Options | None = None,
        **options: Any,
    ) -> pb.SessionConfig:
        """The config of one copy that a client plays, and resets itself."""
        texts, files = environment_options(self.connection, env, options)
        return pb.SessionConfig(
            env=env,
            env_options=texts,
            env_files=files,
            copies=1,
            seed=secrets.randbits(63),
            goal=goal_message(goal, goal_options),
            restart=pb.RESTART_MANUAL,
        )

    def learner(
        self,
        learner: str,
        observation_space: Space,
        action_space: Space,
        *,
        seed: int = 0,
        goal: str | None = None,
        goal_options: Options | None = None,
        names: Sequence[str] | None = None,
        action_names: Sequence[str] | None = None,
        info_names: Sequence[str] = (),
        masked: bool | None = None,
        name: str = "",
        options: Options | None = None,
        **more_options: Any,
    ) -> Agent:
        """A new learner for an environment of your own, with its options as keywords or `options`.

        `names` names the observation's numbers, for goals, rules and recorded files, and
        `info_names` the numbers in `info` that a goal may read. Masks are used if the first
        episode's `info` has one, unless `masked` says. `name` names the session.
        """
        columns = [info_names] if isinstance(info_names, str) else info_names
        info = [pb.Dimension(name=column, low=-math.inf, high=math.inf) for column in columns]
        seat = pb.SeatSpec(
            name="agent",
            observation=Codec(observation_space, "observation").dimensions(names),
            action=Codec(action_space, "action").dimensions(action_names),
            masked=bool(masked),
        )
        config = pb.SessionConfig(
            client_env=pb.EnvironmentSpec(seats=[seat], info=info),
            seed=seed_from(seed or 0),
            learner=player_message(learner, {**(options or {}), **more_options}),
            goal=goal_message(goal, goal_options),
            annotations=annotate(observation_space, action_space),
        )
        session = create_session(self.connection, pb.CreateSessionRequest(name=name, config=config))
        return Agent(
            self.connection,
            session,
            disposable=not name,
            detect_masks=masked is None,
            ignore_masks=masked is False,
        )

    def load(self, path: FilePath, *, seat: str | None = None, name: str = "") -> Agent:
        """The learner in a file from `Agent.save`, or in a file or folder from `quarry train`."""
        request = pb.CreateSessionRequest(name=name, learner_of_seat=seat or "*")
        return Agent(self.connection, self._restore(path, request), disposable=not name)

    def agent(self, name: str) -> Agent:
        """The learner that an earlier `learner` or `load` left on the server."""
        session = self.session(name).describe()
        if not session.config.HasField("client_env"):
            raise InvalidArgumentError(
                f"session {name} hosts {session.config.env}; save it and load the file instead"
            )
        return Agent(self.connection, session)

    def create_session(
        self,
        env: str,
        learner: str | pb.Player | None = None,
        *,
        name: str = "",
        steps: int | None = None,
        episodes: int | None = None,
        until_solved: bool = False,
        paused: bool = False,
        seed: int = 0,
        copies: int = 1,
        options: Options | None = None,
        env_options: Options | None = None,
        goal: str | None = None,
        goal_options: Options | None = None,
        seats: Mapping[str, str | pb.Player] | None = None,
        step_deadline: float | None = None,
        checks: pb.Checks | str = "quick",
    ) -> Session:
        """Start a hosted session, which runs on the server to its target or until it is paused.

        `learner` plays each seat that has no default player and no entry in `seats`. Without it,
        those seats are remote. `step_deadline` is in seconds.
        """
        if options and not learner:
            raise InvalidArgumentError("options are the learner's, and none is named")
        texts, files = environment_options(self.connection, env, env_options)
        players = {seat: player_message(player) for seat, player in (seats or {}).items()}
        config = pb.SessionConfig(
            env=env,
            env_options=texts,
            env_files=files,
            copies=count(copies, "copies"),
            seed=seed_from(seed or 0),
            learner=player_message(learner, options) if learner else None,
            seats=players,
            goal=goal_message(goal, goal_options),
            step_deadline_seconds=step_deadline,
            checks=checks_kind(checks),
        )
        target = target_message(steps, episodes, until_solved)
        request = pb.CreateSessionRequest(name=name, config=config, target=target, paused=paused)
        return Session(self.connection, create_session(self.connection, request).name)

    def explain_goal(self, env: str, goal: str | None = None, **options: Any) -> pb.GoalExplanation:
        """What a goal means in a hosted environment; with none, the words that one could use."""
        request = pb.ExplainGoalRequest(config=self.remote_config(env, goal=goal, **options))
        return self.connection.call("ExplainGoal", request, pb.GoalExplanation)

    def compare(
        self,
        env: str,
        learners: Sequence[str | pb.Player],
        *,
        seeds: int = 10,
        steps: int = 20_000,
        seed: int = 0,
        options: Options | None = None,
        vary: Mapping[str, Sequence[Any]] | None = None,
        env_options: Options | None = None,
        goal: str | None = None,
        goal_options: Options | None = None,
        out: FilePath | None = None,
        progress: bool | None = None,
        on_ray: bool = False,
    ) -> Comparison:
        """Run each learner, with each value in `vary`, on `seeds` seeds from `seed`.

        An option goes to every learner that has it, or to one as "cmac.alpha". The folder `out`
        keeps each run as it ends, and the same call later makes only those that it lacks. With
        `on_ray`, the runs are made on the Ray cluster that this process has joined.
        """
        texts, files = environment_options(self.connection, env, env_options)
        config = pb.SessionConfig(
            env=env,
            env_options=texts,
            env_files=files,
            seed=seed_from(seed or 0),
            goal=goal_message(goal, goal_options),
        )
        study = describe_study(
            config, learners, count(seeds, "seeds"), whole(steps, "steps", 1), options, vary
        )
        return run_study(self.connection, study, out=out, progress=progress, on_ray=on_ray)

    def restore_session(self, path: FilePath, *, name: str = "") -> Session:
        """A paused session that carries on from a checkpoint file."""
        request = pb.CreateSessionRequest(name=name, paused=True)
        return Session(self.connection, self._restore(path, request).name)

    def session(self, name: str) -> Session:
        session = Session(self.connection, name)
        session.describe()
        return session

    def sessions(self) -> list[Session]:
        request = pb.ListSessionsRequest(page_size=1000)
        pages = self.connection.pages("ListSessions", request, pb.ListSessionsResponse)
        return [Session(self.connection, each.name) for page in pages for each in page.sessions]

    def _restore(self, path: FilePath, request: pb.CreateSessionRequest) -> pb.Session:
        request.checkpoint = self.checkpoints.upload(path).name
        try:
            return create_session(self.connection, request)
        finally:
            with contextlib.suppress(QuarryError):
                self.checkpoints.delete(request.checkpoint)
