"""Machines are noisy, so every speed claim is a ratio of rates measured in interleaved pairs."""

import statistics
import time
from collections.abc import Callable, Sequence

import numpy as np


def rate(work: Callable[[], float], seconds: float = 0.2) -> float:
    """Call `work`, which returns how many units it did, for a while. Give units a second."""
    start = time.perf_counter()
    units = work()
    while (elapsed := time.perf_counter() - start) < seconds:
        units += work()
    return units / elapsed


def compare(
    label: str,
    our_rate: Callable[[], float],
    their_rate: Callable[[], float],
    target: float | None = None,
    pairs: int = 7,
) -> None:
    """Measure the two rates in turns, and `report` them."""
    ours: list[float] = []
    theirs: list[float] = []
    sides = [(ours, our_rate), (theirs, their_rate)]
    for _ in range(pairs):
        for rates, measure in sides:
            rates.append(measure())
        sides.reverse()
    ratios = [a / b for a, b in zip(ours, theirs, strict=True)]
    rates_text = f"{statistics.median(ours):.3g}/s against {statistics.median(theirs):.3g}/s"
    report(label, ratios, rates_text, target)


def report(label: str, ratios: Sequence[float], detail: str, target: float | None = None) -> None:
    """Print the median and quartiles of ratios in which more is better.

    The rows that have a target make up the table with which `./dev bench` ends.
    """
    low, ratio, high = np.quantile(ratios, [0.25, 0.5, 0.75])
    row = f"{label:<64} {ratio:8.2f}x [{low:.2f}, {high:.2f}]  {detail}"
    if target is not None:
        row += f"  target {target:g}x {'met' if ratio >= target else 'MISSED'}"
    print(row, flush=True)
