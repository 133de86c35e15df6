"""A hosted game as a `pettingzoo.ParallelEnv`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pettingzoo
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from quarry_rl import messages as pb
from quarry_rl._connection import Connection
from quarry_rl.errors import InterruptedEpisodeError, InvalidArgumentError
from quarry_rl.rendering import RENDER_METADATA, check_render_mode, paint
from quarry_rl.seats import SeatStream, next_view
from quarry_rl.spaces import Space

ByAgent = dict[str, Any]


class ParallelEnv(pettingzoo.ParallelEnv[str, Any, Any]):
    """One copy of a hosted game, with an agent for each remote seat. See `Client.make_parallel`.

    An episode ends for every agent at once. Masks are in `infos[agent]["action_mask"]`. If the
    server is lost, the episode is truncated, with `interrupted` set in each info.
    """

    def __init__(
        self, connection: Connection, config: pb.SessionConfig, render_mode: str | None = None
    ) -> None:
        self.render_mode = check_render_mode(render_mode)
        self.metadata = RENDER_METADATA | {"name": config.env}
        self._stream = SeatStream(connection, create=config)
        self._seats = {seat.name: seat for seat in self._stream.seats}
        self.session_name = self._stream.session.name
        self.possible_agents = list(self._seats)
        self.agents: list[str] = []
        self.observation_spaces = {n: seat.observations.space for n, seat in self._seats.items()}
        self.action_spaces = {name: seat.actions.space for name, seat in self._seats.items()}

    def observation_space(self, agent: str) -> Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[ByAgent, ByAgent]:
        views = self._stream.reset(seed, options).views
        self.agents = list(self._seats)
        seats = self._seats.values()
        observations, infos = self._by_agent(
            [seat.read_view(view) for seat, view in zip(seats, views, strict=True)]
        )
        return observations, infos

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        if not self.agents:
            raise ResetNeeded("no episode is in progress; call reset() before step()")
        if actions.keys() != self._seats.keys():
            raise InvalidArgumentError(
                f"there are actions for {list(actions)}; give one for each of {self.agents}"
            )
        seats = self._seats.values()
        packed = [seat.actions.pack_actions(actions[seat.name]) for seat in seats]
        before = self._stream.latest
        try:
            outcomes = list(self._stream.act(*packed).outcomes)
        except InterruptedEpisodeError:
            outcomes = []
        if outcomes:
            steps = [seat.read_outcome(each) for seat, each in zip(seats, outcomes, strict=True)]
        else:
            views = [seat.read_view(next_view(before, i)) for i, seat in enumerate(seats)]
            steps = [(seen, 0.0, False, True, info | {"interrupted": True}) for seen, info in views]
        if steps[0][2] or steps[0][3]:
            self.agents = []
        observations, rewards, terminations, truncations, infos = self._by_agent(steps)
        return observations, rewards, terminations, truncations, infos

    def render(self) -> NDArray[np.uint8] | None:
        return paint(self._stream.draw()) if self.render_mode else None

    def close(self) -> None:
        self._stream.close()

    def _by_agent(self, rows: list[Any]) -> list[ByAgent]:
        return [dict(zip(self._seats, column, strict=True)) for column in zip(*rows, strict=True)]
