"""Many copies of a hosted environment as a `gymnasium.vector.VectorEnv`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode
from gymnasium.vector import VectorEnv as BaseVectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from quarry_rl import messages as pb
from quarry_rl._connection import Connection
from quarry_rl._tuning import keep_freed_memory
from quarry_rl.env import describe, open_sole_seat
from quarry_rl.errors import InterruptedEpisodeError, InvalidArgumentError
from quarry_rl.rendering import RENDER_METADATA, check_render_mode, paint
from quarry_rl.seats import next_view
from quarry_rl.spaces import FLOAT, as_numbers

Flags = NDArray[np.bool_]
Infos = dict[str, Any]
Step = tuple[Any, NDArray[np.float64], Flags, Flags, Infos]

RESTARTS = {
    AutoresetMode.NEXT_STEP: pb.RESTART_NEXT_STEP,
    AutoresetMode.SAME_STEP: pb.RESTART_SAME_STEP,
    AutoresetMode.DISABLED: pb.RESTART_MANUAL,
}


class VectorEnv(BaseVectorEnv[Any, Any, NDArray[Any]]):
    """All the copies step in one round trip. `Client.make_vec` makes these.

    A lost link is restored unseen. If the server itself was lost, every episode is truncated, with
    `infos["interrupted"]` set.
    """

    def __init__(
        self, connection: Connection, config: pb.SessionConfig, render_mode: str | None = None
    ) -> None:
        self.render_mode = check_render_mode(render_mode)
        self._mode = next(mode for mode, restart in RESTARTS.items() if restart == config.restart)
        self._stream = open_sole_seat(connection, config)
        self._seat = self._stream.seats[0]
        self.num_envs = config.copies
        self.metadata = {**RENDER_METADATA, "autoreset_mode": self._mode}
        self.single_observation_space = self._seat.observations.space
        self.single_action_space = self._seat.actions.space
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        single = pb.SessionConfig()
        single.CopyFrom(config)
        single.copies, single.restart = 1, pb.RESTART_MANUAL
        self.spec = describe(connection, single, self._stream.session)
        self.session_name = self._stream.session.name
        self.observation_names = [dimension.name for dimension in self._seat.spec.observation]
        keep_freed_memory(self.num_envs * FLOAT.itemsize * (self._seat.observations.width + 2))
        # The copies that must be reset before the next step, if there are any.
        self._stopped: Flags | None = np.ones(self.num_envs, bool)
        self._restarting = False

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, Infos]:
        """Copy i is seeded with `seed + i` or `seed[i]`. `options["reset_mask"]` picks copies."""
        if isinstance(seed, int):
            super().reset(seed=seed)
        elif isinstance(seed, Sequence | np.ndarray) and len(seed) != self.num_envs:
            raise InvalidArgumentError(f"there are {len(seed)} seeds for {self.num_envs} copies")
        chosen = np.ones(self.num_envs, bool)
        copies: list[int] = []
        if options and "reset_mask" in options:
            chosen = as_numbers(options["reset_mask"], (self.num_envs,), "reset_mask").astype(bool)
            if not chosen.any():
                raise InvalidArgumentError("reset_mask picks no copy")
            if not chosen.all():
                copies = np.flatnonzero(chosen).tolist()
            if seed is not None and not isinstance(seed, int | np.integer):
                seed = [each if picked else None for each, picked in zip(seed, chosen, strict=True)]
        view = self._stream.reset(seed, options, copies).views[0]
        self._restarting = False
        if self._stopped is not None:
            self._stop(self._stopped & ~chosen)
        return self._observations(view), _supplied(self._seat.infos(view, self.num_envs), chosen)

    def step(self, actions: Any) -> Step:
        if self._stopped is not None:
            raise ResetNeeded(
                f"copies {np.flatnonzero(self._stopped)} have no episode in progress; call reset()"
            )
        seat, stream, rows = self._seat, self._stream, self.num_envs
        packed = seat.actions.pack_actions(actions, rows)
        if self._restarting:
            self._restarting = False
            return self._standstill(stream.view(), truncated=False)
        before = stream.latest
        try:
            outcome = stream.step(packed)
        except InterruptedEpisodeError:
            return self._interrupt(next_view(before))

        view = outcome.view
        terminated, truncated = self._flags(outcome.terminated), self._flags(outcome.truncated)
        infos = _supplied(seat.infos(view, rows, outcome))
        verdicts = {}
        if packed_verdicts := outcome.verdicts:
            numbers = np.frombuffer(packed_verdicts, np.uint8)
            verdicts = {"is_success": numbers == pb.VERDICT_SUCCESS, "_is_success": numbers != 0}
        if self._mode is not AutoresetMode.SAME_STEP:
            infos |= verdicts
            if self._mode is AutoresetMode.DISABLED:
                self._stop(terminated | truncated)
        elif (ended := terminated | truncated).any():
            infos |= self._finals(outcome.final_view, ended, verdicts)
        rewards = np.frombuffer(outcome.rewards, FLOAT).astype(np.float64)
        return self._observations(view), rewards, terminated, truncated, infos

    def render(self) -> tuple[Any, ...] | None:
        if not self.render_mode:
            return None
        return tuple(paint(self._stream.draw(copy)) for copy in range(self.num_envs))

    def close_extras(self, **kwargs: Any) -> None:
        self._stream.close()

    def _observations(self, view: pb.View) -> Any:
        return self._seat.observations.unpack(view.observations, self.num_envs)

    def _flags(self, packed: bytes) -> Flags:
        return np.frombuffer(packed, bool).copy() if packed else np.zeros(self.num_envs, bool)

    def _stop(self, copies: Flags) -> None:
        self._stopped = copies if copies.any() else None

    def _finals(self, view: pb.View, ended: Flags, more: Infos) -> Infos:
        """The last observations and infos of the episodes that ended, as SAME_STEP has them."""
        count = int(np.count_nonzero(ended))
        observations = np.full(self.num_envs, None, object)
        rows = self._seat.observations.unpack(view.observations, count)
        observations[ended] = np.fromiter(rows, object, count)
        infos = {}
        for name, column in self._seat.infos(view, count).items():
            infos[name] = np.zeros((self.num_envs, *column.shape[1:]), column.dtype)
            infos[name][ended] = column
        finals = {"final_obs": observations, "final_info": _supplied(infos, ended) | more}
        return _supplied(finals, ended)

    def _standstill(self, view: pb.View, *, truncated: bool) -> Step:
        rows = self.num_envs
        infos = _supplied(self._seat.infos(view, rows))
        flags = np.zeros(rows, bool), np.full(rows, truncated)
        return self._observations(view), np.zeros(rows), *flags, infos

    def _interrupt(self, last: pb.View) -> Step:
        everyone = np.ones(self.num_envs, bool)
        same_step = self._mode is AutoresetMode.SAME_STEP
        step = self._standstill(self._stream.view() if same_step else last, truncated=True)
        step[4].update(_supplied({"interrupted": everyone.copy()}))
        if same_step:
            step[4].update(self._finals(last, everyone, {}))
        elif self._mode is AutoresetMode.DISABLED:
            self._stop(everyone)
        else:
            self._restarting = True
        return step


def _supplied(infos: Infos, copies: Flags | None = None) -> Infos:
    """Give each key the companion that says which copies supplied it: all, unless told."""
    for name, column in list(infos.items()):
        infos[f"_{name}"] = np.ones(len(column), bool) if copies is None else copies.copy()
    return infos
