"""A hosted environment as a `gymnasium.Env`."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from quarry_rl import messages as pb
from quarry_rl._connection import Connection
from quarry_rl.errors import InterruptedEpisodeError, InvalidArgumentError
from quarry_rl.rendering import RENDER_METADATA, check_render_mode, paint
from quarry_rl.seats import SeatStream, next_view


def open_sole_seat(connection: Connection, config: pb.SessionConfig) -> SeatStream:
    stream = SeatStream(connection, create=config)
    if len(stream.seats) != 1:
        stream.close()
        names = ", ".join(seat.name for seat in stream.seats)
        raise InvalidArgumentError(
            f"{config.env} has several seats to play ({names}); use make_parallel or join"
        )
    return stream


def describe(connection: Connection, config: pb.SessionConfig, session: pb.Session) -> EnvSpec:
    """Gymnasium's record of an environment, whose `make` gives another on the same server."""

    def make(**options: Any) -> Env:
        return Env(connection, config, **options)

    spec = session.spec
    return EnvSpec(
        config.env,
        make,
        reward_threshold=spec.solved_return if spec.HasField("solved_return") else None,
        max_episode_steps=spec.step_limit or None,
    )


class Env(gymnasium.Env[Any, Any]):
    """One copy of a hosted environment. `Client.make` makes these.

    A lost link is restored unseen. If the server itself was lost, the episode is truncated, with
    `info["interrupted"]` set.
    """

    metadata = RENDER_METADATA

    def __init__(
        self, connection: Connection, config: pb.SessionConfig, render_mode: str | None = None
    ) -> None:
        self.render_mode = check_render_mode(render_mode)
        self._stream = open_sole_seat(connection, config)
        self._seat = self._stream.seats[0]
        self._playing = False
        self.observation_space = self._seat.observations.space
        self.action_space = self._seat.actions.space
        self.spec = describe(connection, config, self._stream.session)
        self.session_name = self._stream.session.name
        self.observation_names = [dimension.name for dimension in self._seat.spec.observation]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        view = self._stream.reset(seed, options).views[0]
        self._playing = True
        return self._seat.read_view(view)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self._playing:
            raise ResetNeeded("no episode is in progress; call reset() before step()")
        seat, stream = self._seat, self._stream
        before = stream.latest
        try:
            result = seat.read_outcome(stream.step(seat.actions.pack_actions(action)))
        except InterruptedEpisodeError:
            observation, info = seat.read_view(next_view(before))
            result = observation, 0.0, False, True, info | {"interrupted": True}
        self._playing = not (result[2] or result[3])
        return result

    def render(self) -> NDArray[np.uint8] | None:
        return paint(self._stream.draw()) if self.render_mode else None

    def close(self) -> None:
        self._stream.close()
