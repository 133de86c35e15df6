"""What the user's own environment returns, as messages for a hosted learner.

Three entries of `info` mean something: "action_mask", "applied_action" and "is_success".
"""

import functools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from quarry_rl import messages as pb
from quarry_rl.errors import InvalidArgumentError
from quarry_rl.spaces import FLOAT, Codec, as_numbers

Info = Mapping[str, Any]
Flags = NDArray[np.bool_]
MASK, APPLIED, SUCCESS = "action_mask", "applied_action", "is_success"


def supplied(infos: Info, key: str, rows: int) -> Flags:
    """Which copies of a vector environment gave this entry."""
    return np.asarray(infos.get(f"_{key}", np.full(rows, key in infos)), bool)


class Reporter:
    """Builds messages for one environment, or with `rows` for a vector environment."""

    def __init__(
        self,
        spec: pb.SeatSpec,
        observations: Codec,
        actions: Codec,
        rows: int | None = None,
        columns: Sequence[pb.Dimension] = (),
    ) -> None:
        self.observations = observations
        self.actions = actions
        self.rows = rows
        # Entries of `info` that a goal from a hosted environment reads.
        self.columns = [column.name for column in columns]
        # How many values each dimension of a masked action takes.
        self._counts = [int(d.high - d.low) + 1 for d in spec.action] if spec.masked else []

    def view(self, observation: Any, info: Info) -> pb.View:
        return pb.View(
            observations=self.observations.pack(observation, self.rows),
            masks=self._masks(info).tobytes() if self._counts else None,
            info=self._table(info).tobytes() if self.columns else None,
        )

    def outcome(
        self, observation: Any, reward: Any, terminated: Any, truncated: Any, info: Info
    ) -> pb.Outcome:
        """For one environment."""
        lone_reward = reward if isinstance(reward, float | str | None) else np.squeeze(reward)
        outcome = pb.Outcome(
            view=self.view(observation, info),
            rewards=as_numbers(lone_reward, (), "reward").astype(FLOAT).tobytes(),
        )
        if terminated or truncated:
            outcome.terminated = bytes([bool(terminated)])
            outcome.truncated = bytes([bool(truncated)])
            if info.get(SUCCESS) is not None:
                verdict = pb.VERDICT_SUCCESS if info[SUCCESS] else pb.VERDICT_FAILURE
                outcome.verdicts = bytes([verdict])
        if info.get(APPLIED) is not None:
            outcome.applied_actions = self.actions.pack(info[APPLIED])
        return outcome

    def outcomes(self, step: tuple[Any, Any, Any, Any, Info], chosen: bytes) -> pb.Outcome:
        """For a vector environment, in which SAME_STEP may have started new episodes."""
        assert self.rows is not None
        observations, rewards, terminated, truncated, infos = step
        shape = (self.rows,)
        terminated = as_numbers(terminated, shape, "terminated").astype(bool)
        truncated = as_numbers(truncated, shape, "truncated").astype(bool)
        ended = terminated | truncated
        outcome = pb.Outcome(
            view=self.view(observations, infos),
            rewards=as_numbers(rewards, shape, "reward").astype(FLOAT).tobytes(),
            terminated=terminated.tobytes(),
            truncated=truncated.tobytes(),
        )
        # Each source of info, and the copies whose step it describes.
        sources = [(infos, np.ones(shape, bool))]
        if "final_obs" in infos and ended.any():
            final_infos = infos.get("final_info", {})
            sources = [(infos, ~ended), (final_infos, ended)]
            finals = (infos["final_obs"][copy] for copy in np.flatnonzero(ended))
            outcome.final_view.observations = b"".join(map(self.observations.pack, finals))
            if self._counts:
                outcome.final_view.masks = self._masks(final_infos)[ended].tobytes()
            if self.columns:
                outcome.final_view.info = self._table(final_infos)[ended].tobytes()

        verdicts = np.zeros(shape, np.uint8)
        applied = np.frombuffer(chosen, FLOAT).reshape(self.rows, -1).copy()
        for source, copies in sources:
            if SUCCESS in source:
                judged = copies & ended & supplied(source, SUCCESS, self.rows)
                success = np.asarray(source[SUCCESS], bool)[judged]
                verdicts[judged] = np.where(success, pb.VERDICT_SUCCESS, pb.VERDICT_FAILURE)
                outcome.verdicts = verdicts.tobytes()
            if APPLIED in source:
                for copy in np.flatnonzero(copies & supplied(source, APPLIED, self.rows)):
                    if (action := _entry(source[APPLIED], copy)) is not None:
                        applied[copy] = np.frombuffer(self.actions.pack(action), FLOAT)
                outcome.applied_actions = applied.tobytes()
        return outcome

    def _table(self, info: Info) -> NDArray[np.float32]:
        shape = () if self.rows is None else (self.rows,)
        for name in self.columns:
            if name not in info:
                raise InvalidArgumentError(f"info[{name!r}] is missing, and the goal may read it")
        entries = [as_numbers(info[name], shape, f"info[{name!r}]") for name in self.columns]
        return np.stack(entries, axis=-1).astype(FLOAT)

    def _masks(self, info: Info) -> NDArray[np.bool_]:
        """A flag for each point of the action space. With no mask, all are allowed."""
        size = math.prod(self._counts)
        if self.rows is None:
            return self._mask(info[MASK]) if info.get(MASK) is not None else np.ones(size, bool)
        masks = np.ones((self.rows, size), bool)
        given = supplied(info, MASK, self.rows)
        if isinstance(table := info.get(MASK), np.ndarray) and table.shape == masks.shape:
            masks[given] = as_numbers(table, masks.shape, MASK)[given]
        elif table is not None:
            for copy in np.flatnonzero(given):
                masks[copy] = self._mask(table[copy])
        return masks

    def _mask(self, mask: Any) -> NDArray[np.bool_]:
        counts = self._counts
        if isinstance(mask, tuple) and mask and np.ndim(mask[0]):
            # One mask for each dimension, as Gymnasium's `sample` takes them.
            if len(mask) != len(counts):
                raise InvalidArgumentError(
                    f"{MASK} has {len(mask)} parts for an action of {len(counts)} dimensions"
                )
            parts = (as_numbers(part, (n,), MASK) for part, n in zip(mask, counts, strict=True))
            return np.asarray(functools.reduce(np.logical_and.outer, parts), bool).ravel()
        shape = tuple(counts) if np.ndim(mask) > 1 else (math.prod(counts),)
        return as_numbers(mask, shape, MASK).astype(bool).ravel()


def _entry(column: Any, copy: int | np.integer[Any]) -> Any:
    """One copy's part of an entry in a vector environment's infos, where dicts nest."""
    if isinstance(column, dict):
        keys = (key for key in column if f"_{key}" in column or not str(key).startswith("_"))
        return {key: _entry(column[key], copy) for key in keys}
    return column[copy]
