"""One seat of a shared game as a `gymnasium.Env`."""

from typing import Any

import grpc
import gymnasium
import numpy as np
from numpy.typing import NDArray

from quarry_rl import messages as pb
from quarry_rl._connection import Connection
from quarry_rl.errors import InterruptedEpisodeError, InvalidArgumentError, QuarryError
from quarry_rl.rendering import RENDER_METADATA, check_render_mode, paint
from quarry_rl.seats import SeatStream, next_view


class SeatEnv(gymnasium.Env[Any, Any]):
    """A seat in a game that others play too. `Client.join` makes these.

    The game is not this seat's to restart. `reset` changes nothing in it: it returns the present
    observation, which after an ending is the next episode's first, and `seed` does not reach the
    game. `step` returns when every seat has moved or the deadline has passed. Every `info` has:

    - `evaluating`: the next step is being scored, so play it greedily and learn nothing from it.
    - `late`: the step was played without this action. The observation is the present one and the
      reward is 0; there is nothing to learn from it.
    - `interrupted`: no step was made, because the server restarted or an evaluation began or ended.
      The episode is truncated where it stood.
    """

    metadata = RENDER_METADATA

    def __init__(
        self,
        connection: Connection,
        session: str,
        seat: str,
        *,
        replace: bool = False,
        render_mode: str | None = None,
    ) -> None:
        self.render_mode = check_render_mode(render_mode)
        # Asked first, since sitting down may start the game.
        config = connection.call(
            "GetSession", pb.GetSessionRequest(name=session), pb.Session
        ).config
        if config.copies != 1 or config.restart != pb.RESTART_SAME_STEP:
            raise InvalidArgumentError(
                f"session {session} has {config.copies} copies and "
                f"{pb.Restart.Name(config.restart)}; join needs 1 copy and RESTART_SAME_STEP"
            )
        self._stream = SeatStream(connection, session, seats=[seat], replace=replace)
        self._seat = self._stream.seats[0]
        self.observation_space = self._seat.observations.space
        self.action_space = self._seat.actions.space
        self.observation_names = [dimension.name for dimension in self._seat.spec.observation]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        observation, info = self._seat.read_view(self._stream.look().views[0])
        return observation, info | self._flags()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        seat, stream = self._seat, self._stream
        before = stream.latest
        try:
            response = stream.act(seat.actions.pack_actions(action))
        except InterruptedEpisodeError:
            response = None
        except QuarryError as error:
            if error.code != grpc.StatusCode.ABORTED or stream.latest is before:
                raise
            observation, info = seat.read_view(stream.view())
            return observation, 0.0, False, False, info | self._flags(late=True)
        if response is None or not response.outcomes:
            observation, info = seat.read_view(next_view(before))
            return observation, 0.0, False, True, info | self._flags(interrupted=True)
        observation, reward, terminated, truncated, info = seat.read_outcome(response.outcomes[0])
        return observation, reward, terminated, truncated, info | self._flags()

    def render(self) -> NDArray[np.uint8] | None:
        return paint(self._stream.draw()) if self.render_mode else None

    def close(self) -> None:
        """Give the seat up, for another client to take."""
        self._stream.close()

    def _flags(self, *, late: bool = False, interrupted: bool = False) -> dict[str, bool]:
        evaluating = self._stream.latest.evaluating
        return {"evaluating": evaluating, "late": late, "interrupted": interrupted}
