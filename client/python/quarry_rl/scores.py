"""The result of an evaluation."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from quarry_rl import messages as pb


@dataclass(frozen=True)
class Score(Mapping[str, Any]):
    """Means over some greedy episodes, with the names that `quarry eval --json` gives them."""

    episodes: int
    mean_return: float
    mean_length: float
    success_rate: float
    return_deviation: float
    mean_success_length: float | None = None
    mean_degree: float | None = None
    missed_deadlines: int = 0

    @classmethod
    def from_message(cls, score: pb.Score) -> "Score":
        given = {field.name: value for field, value in score.ListFields()}
        zeros = dict.fromkeys(
            ("mean_return", "mean_length", "success_rate", "return_deviation"), 0.0
        )
        return cls(**{"episodes": 0, **zeros, **given})

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]

    def __iter__(self) -> Iterator[str]:
        return iter(vars(self))

    def __len__(self) -> int:
        return len(vars(self))
