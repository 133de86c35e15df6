"""Checks on the numbers that users pass."""

from numbers import Integral, Real
from typing import Any

from quarry_rl.errors import InvalidArgumentError


def whole(value: Any, name: str, least: int = 0, most: int = 2**63 - 1) -> int:
    """`value` as an int. NumPy's integers will do, and so will a float such as 2e4."""
    exact = isinstance(value, Integral) or (isinstance(value, Real) and float(value).is_integer())
    if exact and least <= int(value) <= most:
        return int(value)
    limit = f" to {most}" if exact and int(value) > most else ""
    raise InvalidArgumentError(f"{name} is {value!r:.60}; give a whole number from {least}{limit}")


def count(value: Any, name: str) -> int:
    """A number of copies, episodes or seeds."""
    return whole(value, name, 1, 2**31 - 1)


def seed_from(value: Any) -> int:
    return whole(value, "seed", 0, 2**64 - 1)
