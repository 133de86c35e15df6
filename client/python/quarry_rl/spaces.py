"""Between Gymnasium's spaces and the server's rows of float32."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from quarry_rl import messages as pb
from quarry_rl.errors import InvalidArgumentError

Space = spaces.Space[Any]
FLOAT = np.dtype("<f4")

_INTEGERS = (int, np.integer)
_ANNOTATION = "gymnasium_spaces"
# The server refuses more. Checking here spares describing an image pixel by pixel.
_MAX_DIMENSIONS = 1024
# Environments often write the largest number of their type to mean "no bound".
_UNBOUNDED_REAL = 1e30
_UNBOUNDED_WHOLE = 1 << 24


def to_space(dimensions: Sequence[pb.Dimension]) -> Space:
    """Discrete for one whole dimension, MultiDiscrete for several, and otherwise a Box."""
    low = np.array([dimension.low for dimension in dimensions], np.float32)
    high = np.array([dimension.high for dimension in dimensions], np.float32)
    if not all(dimension.whole for dimension in dimensions) or np.isinf([low, high]).any():
        return spaces.Box(low, high)
    start = low.astype(np.int64)
    counts = high.astype(np.int64) - start + 1
    if len(dimensions) == 1:
        return spaces.Discrete(int(counts[0]), start=int(start[0]))
    return spaces.MultiDiscrete(counts, start=start)


def annotate(observation: Space, action: Space) -> dict[str, str]:
    """Annotations from which `seat_codecs` builds the very same spaces again."""
    return {_ANNOTATION: json.dumps([_to_json(observation), _to_json(action)])}


def seat_codecs(session: pb.Session, seat: pb.SeatSpec) -> tuple["Codec", "Codec"]:
    """Codecs for a seat's observations and actions."""
    if _ANNOTATION in session.config.annotations:
        observation, action = map(_from_json, json.loads(session.config.annotations[_ANNOTATION]))
    else:
        observation, action = to_space(seat.observation), to_space(seat.action)
    return Codec(observation, "observation"), Codec(action, "action")


def _to_json(space: Space) -> Any:
    if isinstance(space, spaces.Dict):
        return {"dict": [[key, _to_json(part)] for key, part in space.spaces.items()]}
    if isinstance(space, spaces.Tuple):
        return {"tuple": [_to_json(part) for part in space.spaces]}
    low, high = _bounds(space, "the space")
    kinds = (spaces.Box, spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary)
    kind = next(kind for kind in kinds if isinstance(space, kind)).__name__
    return {"kind": kind, "low": low.tolist(), "high": high.tolist(), "dtype": str(space.dtype)}


def _from_json(layout: Any) -> Space:
    if "dict" in layout:
        return spaces.Dict([(_hashable(key), _from_json(part)) for key, part in layout["dict"]])
    if "tuple" in layout:
        return spaces.Tuple(map(_from_json, layout["tuple"]))
    dtype = np.dtype(layout["dtype"]).type
    low, high = np.array(layout["low"], dtype), np.array(layout["high"], dtype)
    if layout["kind"] == "Box":
        return spaces.Box(low, high, dtype=dtype)
    if layout["kind"] == "MultiBinary":
        return spaces.MultiBinary(low.size if low.ndim == 1 else low.shape)
    counts = high.astype(np.int64) - low.astype(np.int64) + 1
    if layout["kind"] == "MultiDiscrete":
        return spaces.MultiDiscrete(counts, dtype=dtype, start=low)
    discrete = spaces.Discrete(int(counts), start=int(low))
    discrete.dtype = np.dtype(dtype)
    return discrete


def _hashable(key: Any) -> Any:
    return tuple(map(_hashable, key)) if isinstance(key, list) else key


def _bounds(space: Space, what: str) -> tuple[NDArray[Any], NDArray[Any]]:
    if isinstance(space, spaces.Box):
        return space.low, space.high
    if isinstance(space, spaces.Discrete):
        return np.array(int(space.start)), np.array(int(space.start) + int(space.n) - 1)
    if isinstance(space, spaces.MultiDiscrete):
        start = space.start.astype(np.int64)
        return start, np.asarray(start + space.nvec.astype(np.int64) - 1)
    if isinstance(space, spaces.MultiBinary):
        return np.zeros(space.shape, np.int8), np.ones(space.shape, np.int8)
    raise InvalidArgumentError(
        f"{what} is {space!r}; use Box, Discrete, MultiDiscrete, MultiBinary, or a Dict or Tuple "
        "of those"
    )


def _parts(space: Space) -> list[tuple[Any, Space]] | None:
    if isinstance(space, spaces.Dict):
        return list(space.spaces.items())
    return list(enumerate(space.spaces)) if isinstance(space, spaces.Tuple) else None


def as_numbers(value: Any, shape: tuple[int, ...], what: str) -> NDArray[Any]:
    """`value` as an array, if it is numbers in that shape."""
    try:
        array = np.asarray(value)
    except ValueError:
        raise InvalidArgumentError(f"{what} is ragged; expected shape {shape}") from None
    if array.dtype.kind not in "biuf":
        raise InvalidArgumentError(
            f"{what} is {value!r:.60}, of type {type(value).__name__}; expected numbers"
        )
    if array.shape != shape:
        raise InvalidArgumentError(f"{what} has shape {array.shape}; expected shape {shape}")
    return array


@dataclass(frozen=True, slots=True)
class _Leaf:
    """A space with no parts, and where its numbers stand in a row."""

    path: tuple[Any, ...]
    label: str
    columns: slice
    low: NDArray[Any]
    high: NDArray[Any]
    dtype: np.dtype[Any]
    scalar: bool

    def take(self, value: Any, batch: tuple[int, ...]) -> NDArray[Any]:
        try:
            for key in self.path:
                value = value[key]
        except (LookupError, TypeError):
            raise InvalidArgumentError(f"{self.label} is missing") from None
        return as_numbers(value, batch + self.low.shape, self.label)

    def give(self, rows: NDArray[np.float32]) -> Any:
        values = (
            rows[..., self.columns].astype(self.dtype).reshape(rows.shape[:-1] + self.low.shape)
        )
        if self.dtype == np.float64:
            # Rounding to float32 may have carried a bound outside itself.
            np.clip(values, self.low, self.high, out=values)
        return values[()] if self.scalar else values


class Codec:
    """Packs the values of one space. With `rows`, they are batched as Gymnasium batches them."""

    def __init__(self, space: Space, what: str) -> None:
        self.space = space
        self.what = what
        self.width = 0
        self._leaves: list[_Leaf] = []
        self._add(space, ())
        self._only = self._leaves[0] if _parts(space) is None else None
        self._plain = (
            isinstance(space, spaces.Box) and space.dtype == FLOAT and len(space.shape) == 1
        )
        self._discrete = isinstance(space, spaces.Discrete)
        self._scalar = np.dtype(space.dtype).type
        self._fits_bytes = all(
            leaf.dtype.kind != "f" and (leaf.low >= 0).all() and (leaf.high <= 255).all()
            for leaf in self._leaves
        )

    def dimensions(self, names: Sequence[str] | None = None) -> list[pb.Dimension]:
        if self.width > _MAX_DIMENSIONS:
            raise InvalidArgumentError(
                f"the {self.what} has {self.width} dimensions ({self.space!r:.80}); the limit is "
                f"{_MAX_DIMENSIONS}. Quarry's learners take a few measurements, not images"
            )
        if names is None:
            names = self._default_names()
        elif isinstance(names, str) or len(names) != self.width:
            raise InvalidArgumentError(
                f"the {self.what} has {self.width} dimensions, but its names are {names!r}"
            )
        dimensions = []
        for leaf in self._leaves:
            whole = leaf.dtype.kind != "f"
            largest = _UNBOUNDED_WHOLE if whole else _UNBOUNDED_REAL
            bounds = zip(leaf.low.ravel().tolist(), leaf.high.ravel().tolist(), strict=True)
            for name, (low, high) in zip(names[leaf.columns], bounds, strict=True):
                low = -math.inf if low < -largest else low
                high = math.inf if high > largest else high
                dimensions.append(pb.Dimension(name=name, low=low, high=high, whole=whole))
        return dimensions

    def rows_in(self, value: Any) -> int | None:
        """How many values are batched in `value`; None if it is a single one."""
        try:
            self._leaves[0].take(value, ())
        except InvalidArgumentError:
            try:
                for key in self._leaves[0].path:
                    value = value[key]
                return len(value) if np.ndim(value) > self._leaves[0].low.ndim else None
            except (LookupError, TypeError, ValueError):
                pass
        return None

    def pack(self, value: Any, rows: int | None = None) -> bytes:
        batch = () if rows is None else (rows,)
        if self._only:
            return self._only.take(value, batch).astype(FLOAT, copy=False).tobytes()
        packed = np.empty((*batch, self.width), FLOAT)
        for leaf in self._leaves:
            packed[..., leaf.columns] = leaf.take(value, batch).reshape((*batch, leaf.low.size))
        return packed.tobytes()

    def pack_actions(self, value: Any, rows: int | None = None) -> bytes:
        """As `pack`, but a byte for each number where a seat's stream allows it."""
        if self._fits_bytes and self._only:
            if rows is None:
                if self._discrete and isinstance(value, _INTEGERS) and 0 <= value <= 255:
                    return bytes((value,))
            else:
                array = self._only.take(value, (rows,))
                # Anything that a byte would wrap goes as float32, for the server to refuse.
                if array.dtype.kind != "f" and 0 <= np.bitwise_or.reduce(array, None) <= 255:
                    return array.astype(np.uint8, copy=False).tobytes()
        return self.pack(value, rows)

    def unpack(self, packed: bytes, rows: int | None = None) -> Any:
        """The value, in arrays that are the caller's to keep and change."""
        flat = np.frombuffer(packed, FLOAT)
        if self._plain:
            return flat.copy() if rows is None else flat.reshape(rows, self.width).copy()
        if self._discrete and rows is None:
            return self._scalar(flat.item())
        if rows is not None:
            flat = flat.reshape(rows, self.width)
        if self._only:
            return self._only.give(flat)
        return self._assemble(self.space, (leaf.give(flat) for leaf in self._leaves))

    def view(self, packed: bytes, rows: int) -> Any:
        """As `unpack`, but with no copy where none is needed, and so perhaps read-only."""
        if self._plain:
            return np.frombuffer(packed, FLOAT).reshape(rows, self.width)
        return self.unpack(packed, rows)

    def _add(self, space: Space, path: tuple[Any, ...]) -> None:
        parts = _parts(space)
        if parts is not None:
            for key, part in parts:
                self._add(part, (*path, key))
            return
        label = self.what + "".join(f"[{key!r}]" for key in path)
        low, high = _bounds(space, f"the space of {label}")
        columns = slice(self.width, self.width + low.size)
        scalar = isinstance(space, spaces.Discrete)
        self._leaves.append(_Leaf(path, label, columns, low, high, np.dtype(space.dtype), scalar))
        self.width += low.size

    def _assemble(self, space: Space, values: Iterator[Any]) -> Any:
        parts = _parts(space)
        if parts is None:
            return next(values)
        assembled = {key: self._assemble(part, values) for key, part in parts}
        return assembled if isinstance(space, spaces.Dict) else tuple(assembled.values())

    def _default_names(self) -> list[str]:
        names = []
        for leaf in self._leaves:
            named = bool(leaf.path) and isinstance(leaf.path[0], str) and leaf.path[0] != ""
            stem = "_".join(map(str, leaf.path if named else (self.what, *leaf.path)))
            size = leaf.low.size
            names += [stem] if size == 1 else [f"{stem}_{i}" for i in range(size)]
        if len(set(names)) < len(names):
            return [f"{self.what}_{i}" for i in range(self.width)]
        return names
