"""The loops that run the user's own environment, single or vector, while an agent learns."""

import copy
from collections.abc import Iterator, Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import iterate

from quarry_rl import messages as pb
from quarry_rl._link import Link, check
from quarry_rl._reports import MASK, Flags, Info, Reporter, supplied
from quarry_rl.errors import InvalidArgumentError

AnyEnv = gymnasium.Env[Any, Any] | VectorEnv[Any, Any, Any]
Start = tuple[Any, Info]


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


def first_start(env: AnyEnv, seed: int) -> Start:
    """A seeded reset, which also notices an environment that was written for the old Gym."""
    start = env.reset(seed=seed)
    if not (isinstance(start, tuple | list) and len(start) == 2 and isinstance(start[1], Mapping)):
        raise InvalidArgumentError(
            f"reset() returned {start!r:.80}; as in Gymnasium, return the observation and a dict"
        )
    return start


def step_once(env: gymnasium.Env[Any, Any], action: Any) -> tuple[Any, Any, Any, Any, Info]:
    step = env.step(action)
    if not (isinstance(step, tuple | list) and len(step) == 5):
        raise InvalidArgumentError(
            f"step() returned {step!r:.80}; as in Gymnasium, return the observation, reward, "
            "terminated, truncated and info"
        )
    return step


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
        outcome = reporter.outcome(*step_once(env, reporter.actions.unpack(chosen)))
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
            step = restart_ended(envs, step, ended)
        steps -= playing
        chosen = stream.report(reporter.outcomes(step, chosen), last=steps <= 0)
        yield playing
        playing = rows - int(ended.sum()) if sits_out else rows


def restart_ended(envs: VectorEnv[Any, Any, Any], step: Any, ended: Flags) -> Any:
    """Reset the copies that ended, and give the step as SAME_STEP would have."""
    last, rewards, terminated, truncated, last_infos = copy.deepcopy(step)
    observations, first_infos = envs.reset(options={"reset_mask": ended.copy()})
    infos = _merge(last_infos, first_infos, ended)
    infos["final_obs"] = list(iterate(envs.observation_space, last))
    infos["final_info"] = last_infos
    return observations, rewards, terminated, truncated, infos


def _merge(last: Info, first: Info, ended: Flags) -> dict[str, Any]:
    """The step's infos, with the entries of the episodes that have just begun."""
    merged, rows = dict(last), len(ended)
    for key in [MASK, *(key for key in first if f"_{key}" in first)]:
        fresh = ended & supplied(first, key, rows)
        if isinstance(first.get(key), np.ndarray):
            merged[key] = np.array(last.get(key, first[key]))
            merged[key][fresh] = first[key][fresh]
        merged[f"_{key}"] = fresh | (~ended & supplied(last, key, rows))
    return merged
