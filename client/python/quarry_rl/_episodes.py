"""The loops that run the user's own environment, single or vector, for an agent."""

import copy
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import iterate

from quarry_rl import messages as pb
from quarry_rl._link import Link, check
from quarry_rl._reports import MASK, SUCCESS, Flags, Info, Reporter, supplied
from quarry_rl.scores import Score

AnyEnv = gymnasium.Env[Any, Any] | VectorEnv[Any, Any, Any]
Start = tuple[Any, Info]
Chooser = Callable[[pb.View], bytes]
# An episode's return, its length, and whether the environment called it a success.
Episode = tuple[float, int, bool | None]


class LearnerStream:
    """Trades outcomes for a hosted learner's packed actions."""

    def __init__(self, link: Link[pb.PlayEnvironmentRequest, pb.PlayEnvironmentResponse]) -> None:
        self._link = link
        self.close = link.close

    def begin(self, view: pb.View, copies: int, restart: pb.Restart) -> bytes:
        begin = pb.Begin(view=view, copies=copies, restart=restart)
        return check(self._link.insist(pb.PlayEnvironmentRequest(begin=begin))).actions

    def report(self, outcome: pb.Outcome, last: bool) -> bytes:
        return check(self._link.ask(pb.PlayEnvironmentRequest(outcome=outcome, last=last))).actions


def autoreset_mode(envs: VectorEnv[Any, Any, Any]) -> AutoresetMode:
    # Vector environments of one class may share their metadata, but not this attribute.
    declared = envs.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP)
    return AutoresetMode(getattr(envs.unwrapped, "autoreset_mode", declared))


def train(
    env: AnyEnv, start: Start, stream: LearnerStream, reporter: Reporter, steps: int
) -> Iterator[int]:
    """Learn from `steps` transitions, one round trip a step. Yields how many each step made."""
    if isinstance(env, VectorEnv):
        return _train_vector(env, start, stream, reporter, steps)
    return _train_single(env, start, stream, reporter, steps)


def _train_single(
    env: gymnasium.Env[Any, Any],
    start: Start,
    stream: LearnerStream,
    reporter: Reporter,
    steps: int,
) -> Iterator[int]:
    chosen = stream.begin(reporter.view(*start), 1, pb.RESTART_SAME_STEP)
    for left in reversed(range(steps)):
        outcome = reporter.outcome(*env.step(reporter.actions.unpack(chosen)))
        if outcome.terminated:  # Set, if only to zero, when the episode has ended either way.
            outcome.final_view.CopyFrom(outcome.view)
            if left:
                outcome.view.CopyFrom(reporter.view(*env.reset()))
        chosen = stream.report(outcome, last=not left)
        yield 1


def _train_vector(
    envs: VectorEnv[Any, Any, Any],
    start: Start,
    stream: LearnerStream,
    reporter: Reporter,
    steps: int,
) -> Iterator[int]:
    mode, rows = autoreset_mode(envs), envs.num_envs
    sits_out = mode is AutoresetMode.NEXT_STEP
    restart = pb.RESTART_NEXT_STEP if sits_out else pb.RESTART_SAME_STEP
    chosen = stream.begin(reporter.view(*start), rows, restart)
    playing = rows
    while steps > 0:
        step = envs.step(reporter.actions.unpack(chosen, rows))
        ended = np.logical_or(step[2], step[3])
        if mode is AutoresetMode.DISABLED and ended.any():
            step = _restart(envs, step, ended)
        steps -= playing
        chosen = stream.report(reporter.outcomes(step, chosen), last=steps <= 0)
        yield playing
        playing = rows - int(ended.sum()) if sits_out else rows


def _restart(envs: VectorEnv[Any, Any, Any], step: Any, ended: Flags) -> Any:
    """Reset the copies that ended, and give the step as SAME_STEP would have."""
    last, rewards, terminated, truncated, last_infos = copy.deepcopy(step)
    observations, first_infos = envs.reset(options={"reset_mask": ended.copy()})
    infos = _merge(last_infos, first_infos, ended)
    infos["final_obs"] = list(iterate(envs.observation_space, last))
    infos["final_info"] = last_infos
    return observations, rewards, terminated, truncated, infos


def _merge(last: Info, first: Info, ended: Flags) -> dict[str, Any]:
    """The step's infos, with the masks of the episodes that have just begun."""
    merged, rows = dict(last), len(ended)
    fresh = ended & supplied(first, MASK, rows)
    merged[f"_{MASK}"] = fresh | (~ended & supplied(last, MASK, rows))
    if MASK in first:
        merged[MASK] = np.array(last.get(MASK, first[MASK]))
        merged[MASK][fresh] = np.asarray(first[MASK])[fresh]
    return merged


def score(
    env: AnyEnv, choose: Chooser, reporter: Reporter, episodes: int, seed: int, max_steps: int
) -> Score:
    """Play episodes seeded with seed, seed + 1 and so on, and take their means."""
    played: list[Episode] = []
    while len(played) < episodes:
        start = env.reset(seed=seed + len(played))
        if isinstance(env, VectorEnv):
            # One episode from each copy: taking the first to end would favour short ones.
            wanted = np.arange(env.num_envs) < episodes - len(played)
            played += _play_vector(env, start, choose, reporter, wanted, max_steps)
        else:
            played.append(_play_single(env, start, choose, reporter, max_steps))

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
    )


def _play_single(
    env: gymnasium.Env[Any, Any], start: Start, choose: Chooser, reporter: Reporter, max_steps: int
) -> Episode:
    observation, info = start
    total = 0.0
    for length in range(1, max_steps + 1):
        action = reporter.actions.unpack(choose(reporter.view(observation, info)))
        observation, reward, terminated, truncated, info = env.step(action)
        total += np.asarray(reward).item()
        if terminated or truncated:
            return total, length, None if info.get(SUCCESS) is None else bool(info[SUCCESS])
    _warn_of_cut(max_steps)
    return total, max_steps, None


def _play_vector(
    envs: VectorEnv[Any, Any, Any],
    start: Start,
    choose: Chooser,
    reporter: Reporter,
    wanted: Flags,
    max_steps: int,
) -> list[Episode]:
    observations, infos = start
    rows, playing = envs.num_envs, wanted.copy()
    totals, lengths, verdicts = np.zeros(rows), np.zeros(rows, int), np.full(rows, None)
    for _ in range(max_steps):
        step = envs.step(reporter.actions.unpack(choose(reporter.view(observations, infos)), rows))
        ended = np.logical_or(step[2], step[3])
        if autoreset_mode(envs) is AutoresetMode.DISABLED and ended.any():
            step = _restart(envs, step, ended)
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
        _warn_of_cut(max_steps)
    return list(zip(totals[wanted], lengths[wanted], verdicts[wanted], strict=True))


def _warn_of_cut(max_steps: int) -> None:
    warnings.warn(f"an episode was cut short at max_steps={max_steps}", stacklevel=5)
