"""Batches of one seat's transitions, as arrays."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from quarry_rl import messages as pb
from quarry_rl.spaces import FLOAT, Codec, as_numbers

_LESSON_BYTES = 1 << 20


@dataclass(frozen=True)
class Transitions:
    """A row for each transition. `Session.transitions` yields these and `Agent.teach` takes them.

    Observations and actions are batched as in a Gymnasium vector environment. Rows of one copy
    form an episode for as long as each starts where the last one stopped.
    """

    observations: Any
    actions: Any
    rewards: NDArray[Any]
    next_observations: Any
    terminated: NDArray[Any]
    truncated: NDArray[Any] | None = None
    # 1 for a success and 2 for a failure where an episode ended; otherwise 0.
    verdicts: NDArray[Any] | None = None
    masks: NDArray[Any] | None = None
    next_masks: NDArray[Any] | None = None
    copies: NDArray[Any] | None = None
    # The rest are filled in by a stream. Teaching needs only `info`, and only for a goal.
    step_numbers: NDArray[Any] | None = None
    native_rewards: NDArray[Any] | None = None
    substituted: NDArray[Any] | None = None
    info: dict[str, NDArray[Any]] | None = None
    # Steps that a sampled stream left out before this batch.
    skipped_steps: int = 0

    def __len__(self) -> int:
        return len(self.rewards)


def unpack_transitions(
    response: pb.WatchTransitionsResponse,
    seat: int,
    codecs: tuple[Codec, Codec],
    info_names: list[str],
) -> Transitions:
    batch = response.transitions
    part, rows = batch.seats[seat], batch.count
    observations, actions = codecs

    def table(packed: bytes, dtype: Any) -> NDArray[Any] | None:
        return np.frombuffer(packed, dtype).reshape(rows, -1) if packed else None

    info = table(batch.info, FLOAT)
    return Transitions(
        observations=observations.view(part.observations, rows),
        actions=actions.view(part.actions, rows),
        rewards=np.frombuffer(part.rewards, FLOAT),
        next_observations=observations.view(part.next_observations, rows),
        terminated=np.frombuffer(batch.terminated, bool),
        truncated=np.frombuffer(batch.truncated, bool),
        verdicts=np.frombuffer(part.verdicts, np.uint8),
        masks=table(part.masks, np.int8),
        next_masks=table(part.next_masks, np.int8),
        copies=np.frombuffer(batch.copies, "<i4"),
        step_numbers=np.frombuffer(batch.step_numbers, "<i8"),
        native_rewards=np.frombuffer(part.native_rewards, FLOAT),
        substituted=np.frombuffer(part.substituted, bool),
        info={} if info is None else dict(zip(info_names, info.T, strict=True)),
        skipped_steps=response.skipped_steps,
    )


def pack_transitions(
    given: Transitions, environment: pb.EnvironmentSpec, observations: Codec, actions: Codec
) -> Iterator[pb.Transitions]:
    """The transitions as lessons of a modest size, once all of their shapes have been checked."""
    rows, spec = len(given), environment.seats[0]

    def column(name: str, dtype: Any, *width: int) -> bytes:
        values = getattr(given, name)
        if values is None:
            return b""
        return as_numbers(values, (rows, *width), name).astype(dtype).tobytes()

    # With a goal, the server wants the rewards that the goal replaced.
    rewards = "rewards" if given.native_rewards is None else "native_rewards"
    seat = {
        "observations": observations.pack(given.observations, rows),
        "actions": actions.pack(given.actions, rows),
        "rewards": column(rewards, FLOAT),
        "next_observations": observations.pack(given.next_observations, rows),
        "verdicts": column("verdicts", np.uint8),
    }
    if spec.masked:
        points = math.prod(int(d.high - d.low) + 1 for d in spec.action)
        seat |= {name: column(name, bool, points) for name in ("masks", "next_masks")}
    shared = {name: column(name, bool) for name in ("terminated", "truncated")}
    shared["copies"] = column("copies", "<i4")
    if environment.info and given.info:
        names = [dimension.name for dimension in environment.info]
        table = [as_numbers(given.info.get(name), (rows,), f"info[{name!r}]") for name in names]
        shared["info"] = np.stack(table, axis=-1).astype(FLOAT).tobytes()

    size = max(1, _LESSON_BYTES * rows // max(1, sum(map(len, seat.values()))))
    for first in range(0, rows, size):
        end = min(first + size, rows)
        part = pb.SeatTransitions(seat=spec.name, **cut_rows(seat, rows, first, end))
        yield pb.Transitions(count=end - first, seats=[part], **cut_rows(shared, rows, first, end))


def cut_rows(columns: dict[str, bytes], rows: int, first: int, end: int) -> dict[str, Any]:
    """Rows `first` to `end` of packed columns that have `rows` each, or none."""
    return {
        name: packed[first * len(packed) // rows : end * len(packed) // rows]
        for name, packed in columns.items()
    }
