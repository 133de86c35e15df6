"""Greedy episodes in the user's own environment, single or vector."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv

from quarry_rl import messages as pb
from quarry_rl._judge import Judge
from quarry_rl._reports import SUCCESS, Reporter, supplied
from quarry_rl._training import AnyEnv, Start, autoreset_mode, first_start, restart_ended, step_once
from quarry_rl.scores import Score

Chooser = Callable[[pb.View], bytes]
# An episode's return, its length, and whether the environment called it a success.
Episode = tuple[float, int, bool | None]

# A prime, so that the default seeds stay far from those of training.
_SHORT_SEEDS = 2_000_000_011


@dataclass
class Evaluation:
    choose: Chooser
    reporter: Reporter
    max_steps: int
    judge: Judge | None

    def score(self, env: AnyEnv, episodes: int, seed: int) -> Score:
        """Play episodes seeded with seed, seed + 1 and so on, and take their means."""
        played: list[Episode] = []
        while len(played) < episodes:
            start = _start(env, seed + len(played))
            # One episode from each copy: taking the first to end would favour short ones.
            count = min(self.reporter.rows or 1, episodes - len(played))
            if self.judge:
                self.judge.begin(*start, count)
            if isinstance(env, VectorEnv):
                played += self._play_vector(env, start, count)
            else:
                played.append(self._play_single(env, start))

        threshold = env.spec.reward_threshold if env.spec else None
        returns, lengths = (np.array([episode[i] for episode in played]) for i in (0, 1))
        successes = np.array(
            [
                threshold is not None and total >= threshold if verdict is None else verdict
                for total, _, verdict in played
            ]
        )
        return Score(
            episodes=episodes,
            mean_return=float(returns.mean()),
            mean_length=float(lengths.mean()),
            success_rate=float(successes.mean()),
            return_deviation=float(returns.std()),
            mean_success_length=float(lengths[successes].mean()) if successes.any() else None,
            mean_degree=self.judge.mean_degree() if self.judge else None,
        )

    def _play_single(self, env: gymnasium.Env[Any, Any], start: Start) -> Episode:
        observation, info = start
        total = 0.0
        for length in range(1, self.max_steps + 1):
            chosen = self.choose(self.reporter.view(observation, info))
            step = step_once(env, self.reporter.actions.unpack(chosen))
            if self.judge:
                self.judge.step(step, chosen, cut=length == self.max_steps)
            observation, reward, terminated, truncated, info = step
            total += np.asarray(reward).item()
            if terminated or truncated:
                return total, length, None if info.get(SUCCESS) is None else bool(info[SUCCESS])
        self._warn_of_cut()
        return total, self.max_steps, None

    def _play_vector(
        self, envs: VectorEnv[Any, Any, Any], start: Start, count: int
    ) -> list[Episode]:
        observations, infos = start
        rows = envs.num_envs
        playing = np.arange(rows) < count
        totals, lengths, verdicts = np.zeros(rows), np.zeros(rows, int), np.full(rows, None)
        for length in range(1, self.max_steps + 1):
            chosen = self.choose(self.reporter.view(observations, infos))
            step = envs.step(self.reporter.actions.unpack(chosen, rows))
            ended = np.logical_or(step[2], step[3])
            if autoreset_mode(envs) is AutoresetMode.DISABLED and ended.any():
                step = restart_ended(envs, step, ended)
            if self.judge:
                self.judge.step(step, chosen, cut=length == self.max_steps)
            observations, infos = step[0], step[4]
            totals += np.where(playing, step[1], 0)
            lengths += playing
            if SUCCESS in (final := infos.get("final_info", infos)):
                judged = playing & ended & supplied(final, SUCCESS, rows)
                verdicts[judged] = np.asarray(final[SUCCESS], bool)[judged]
            playing &= ~ended
            if not playing.any():
                break
        else:
            self._warn_of_cut()
        return list(zip(totals.tolist(), lengths.tolist(), verdicts, strict=True))[:count]

    def _warn_of_cut(self) -> None:
        warnings.warn(f"an episode was cut short at max_steps={self.max_steps}", stacklevel=6)


def _start(env: AnyEnv, seed: int) -> Start:
    try:
        return first_start(env, seed)
    except (ValueError, OverflowError):
        if seed < 2**31:
            raise
    # Many environments seed with `numpy.random.seed` or a C int, and take only 32 bits or 31.
    return first_start(env, seed % _SHORT_SEEDS)
