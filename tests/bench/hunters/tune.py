"""The search behind each learner's defaults: the same method and budget for every one.

It minimises the mean logarithm of the episode length at four early points of training, on the
default game and on seeds that the table does not use.
"""

import math
import statistics

import cma
from trials import Trials

GENERATIONS = 25
POPULATION = 24
FIRST_SEED = 100_000
SCORE_AT = [1500, 2500, 4000, 6500]

# Each option's starting value and upper limit. With a limit of 1 it is searched by its odds.
SHARED = {
    "gamma": (0.85, 1),
    "lambda": (0.4, 1),
    "replay": (12, 16),
    "replay_window": (1200, 20_000),
    "settling_steps": (10_000, 1_000_000),
    "epsilon": (0.002, 1),
    "spill": (0.6, 1),
    "initial_value": (0.3, 10),
}
TABLE = {**SHARED, "alpha": (0.04, 1)}
SEARCHES = {
    "qsom": {
        **SHARED,
        "alpha": (0.025, 1),
        "coarse_alpha": (0.055, 1),
        "slopes": (1, 10),
        "context": (1, 10),
        "sharing_sigma": (1, 1.5),
        "eta_final": (0.1, 1),
        "ordering_steps": (1800, 10_000),
    },
    "modular-q": {**TABLE, "bins": (3, 7), "group_bins": (5, 11)},
    "modular-q binning=clip bins=2 group_bins=5 env.view=folded": TABLE,
    "qcon": {
        **SHARED,
        "alpha": (0.01, 1),
        "hidden_rate": (16, 100),
        "initial_spread": (0.4, 3),
    },
}
WHOLE = {"replay_window", "settling_steps", "ordering_steps", "bins", "group_bins"}


def setting_at(learner: str, point: list[float]) -> str:
    words = [learner]
    for (name, (start, limit)), offset in zip(SEARCHES[learner].items(), point, strict=True):
        value = start * math.exp(offset)
        value = value / (value + 1 - start) if limit == 1 else min(value, limit)
        words.append(f"{name}={max(1, round(value))}" if name in WHOLE else f"{name}={value:.3g}")
    return " ".join(words)


def tune(learner: str, trials: Trials) -> None:
    options = {"popsize": POPULATION, "CMA_diagonal": True, "AdaptSigma": False, "seed": 1}
    search = cma.CMAEvolutionStrategy([0] * len(SEARCHES[learner]), 0.6, {**options, "verbose": -9})
    for generation in range(GENERATIONS):
        points = search.ask()
        costs = []
        for seed, point in enumerate(points, FIRST_SEED + generation * POPULATION):
            scores = trials.run(setting_at(learner, point), seed, SCORE_AT, episodes=30)["scores"]
            costs.append(statistics.mean(math.log(score["length"]) for score in scores))
        search.tell(points, costs)
        print(f"{statistics.median(costs):.2f}", setting_at(learner, search.mean), flush=True)


def main(learners: list[str]) -> None:
    trials = Trials()
    for learner in SEARCHES:
        if not learners or learner.split()[0] in learners:
            tune(learner, trials)
