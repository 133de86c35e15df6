"""q-learning, sarsa and cmac beside MushroomRL's, with the same settings: speed, then returns."""

import json
import statistics
import subprocess
import tempfile
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np
from mushroom_rl.algorithms.value import SARSA, QLearning, TrueOnlineSARSALambda
from mushroom_rl.core import Core, Environment, MDPInfo
from mushroom_rl.features import Features
from mushroom_rl.features.tiles import Tiles
from mushroom_rl.policy import EpsGreedy
from mushroom_rl.utils.parameters import Parameter
from mushroom_rl.utils.spaces import Box, Discrete
from paired import compare, rate

SEEDS = range(5)
TRAINING_STEPS = 30_000
EVALUATION_EPISODES = 20


@dataclass
class Case:
    learner: str
    env: str
    horizon: int
    options: dict[str, float | str]


TABLE: dict[str, float | str] = {"alpha": 0.1, "alpha_half_life": 0, "gamma": 0.99, "epsilon": 0.1}
TILES: dict[str, float | str] = {"tilings": 8, "tiles": 8, "alpha": 0.5, "lambda": 0.9, "gamma": 1}
CASES = [
    Case("q-learning", "CliffWalking-v1", 200, TABLE),
    Case("sarsa", "CliffWalking-v1", 200, TABLE),
    Case("cmac", "MountainCar-v0", 200, TILES | {"epsilon": 0, "exploration_decay": "none"}),
]


class GymnasiumTask(Environment):
    """MushroomRL's own adapter needs the retired `gym`. This one skips Gymnasium's wrappers."""

    def __init__(self, case: Case, seed: int) -> None:
        self.env: Any = gymnasium.make(case.env).unwrapped
        self.env.reset(seed=seed)
        seen = self.env.observation_space
        space = Discrete(seen.n) if seen.shape == () else Box(seen.low, seen.high)
        actions = Discrete(self.env.action_space.n)
        super().__init__(MDPInfo(space, actions, case.options["gamma"], case.horizon))

    def reset(self, state: Any = None) -> Any:
        return np.atleast_1d(self.env.reset()[0])

    def step(self, action: Any) -> Any:
        observation, reward, terminated, _, info = self.env.step(int(action[0]))
        return np.atleast_1d(observation), reward, terminated, info


def their_core(case: Case, seed: int) -> Any:
    np.random.seed(seed)
    task = GymnasiumTask(case, seed)
    policy = EpsGreedy(Parameter(case.options["epsilon"]))
    alpha = float(case.options["alpha"])
    if case.learner != "cmac":
        method = SARSA if case.learner == "sarsa" else QLearning
        return Core(method(task.info, policy, Parameter(alpha)), task)
    # Its count includes the tile that shifted tilings need beyond the range.
    tilings, tiles = int(case.options["tilings"]), int(case.options["tiles"]) + 1
    space, actions = task.info.observation_space, task.info.action_space.n
    features = Features(tilings=Tiles.generate(tilings, [tiles, tiles], space.low, space.high))
    shape = {"input_shape": (features.size,), "output_shape": (actions,), "n_actions": actions}
    step = Parameter(alpha / tilings)
    agent = TrueOnlineSARSALambda(task.info, policy, step, case.options["lambda"], features, shape)
    return Core(agent, task)


def they_learn(core: Any, steps: int) -> int:
    core.learn(n_steps=steps, n_steps_per_fit=1, quiet=True)
    return steps


def their_return(case: Case, seed: int) -> float:
    core = their_core(case, seed)
    they_learn(core, TRAINING_STEPS)
    core.agent.policy.set_epsilon(Parameter(0))
    steps = core.evaluate(n_episodes=EVALUATION_EPISODES, quiet=True)
    return float(sum(step[2] for step in steps)) / EVALUATION_EPISODES


def we_learn(case: Case, seed: int, steps: int) -> Any:
    command = ["quarry", "train", "--json", "--env", case.env, "--learner", case.learner]
    command += ["--seed", str(seed), "--steps", str(steps)]
    command += ["--env-set", f"max_episode_steps={case.horizon}"]
    for name, value in case.options.items():
        command += ["--set", f"{name}={value}"]
    with tempfile.TemporaryDirectory() as folder:
        return json.loads(subprocess.check_output(command, cwd=folder, stderr=subprocess.DEVNULL))


def compare_speed(case: Case) -> None:
    def our_rate() -> float:
        run = we_learn(case, 0, 1_000_000)
        return float(run["steps"] / run["seconds"])

    core = their_core(case, 0)
    label = f"{case.learner} on {case.env} / MushroomRL"
    compare(label, our_rate, lambda: rate(lambda: they_learn(core, 2000)), target=100, pairs=5)


def compare_returns(case: Case) -> None:
    ours = [we_learn(case, seed, TRAINING_STEPS)["eval"]["mean_return"] for seed in SEEDS]
    theirs = [their_return(case, seed) for seed in SEEDS]
    print(f"  greedy return after {TRAINING_STEPS:,} steps, median (range) of {len(SEEDS)} seeds:")
    for name, returns in ("Quarry", ours), ("MushroomRL", theirs):
        middle = statistics.median(returns)
        print(f"    {name:<11}{middle:.1f} ({min(returns):.1f} to {max(returns):.1f})", flush=True)


if __name__ == "__main__":
    for each in CASES:
        compare_speed(each)
        compare_returns(each)
