"""Holds another program's policy to Quarry's own test of "solved", with the clock stopped.

A peer writes its step count, as an int64, when it is ready and at each check. It then reads int64s.
After a zero come the float32 observations of every episode, and it answers with their float32
actions. Any other number is the step of its next check, and it trains on.
"""

import contextlib
import os
import subprocess
import time
from dataclasses import dataclass

import numpy as np

EPISODES = 100
# The starts of Quarry's own checks.
FIRST_SEED = 1 << 40
PASSES_TO_SUSTAIN = 3
ONE_THREAD = {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


@dataclass(frozen=True)
class Figure:
    value: float
    # The run was stopped first, so the true value is higher.
    capped: bool = False


@dataclass(frozen=True)
class Result:
    # To the first solve: from the start of the process, and of learning alone.
    seconds: Figure
    learning_seconds: Figure
    sustained_steps: Figure | None = None


def next_check(steps):
    return max(steps + 50, int(1.1 * steps) // 50 * 50)


class Judge:
    def __init__(self, q, task, best_reward):
        self._envs = q.make_vec(task, EPISODES)
        self._best_reward = best_reward

    def passes(self, act):
        """Plays the episodes, and stops once their mean is out of the threshold's reach."""
        envs, spec = self._envs, self._envs.spec
        observations, _ = envs.reset(seed=FIRST_SEED)
        total, live = 0.0, np.ones(EPISODES, bool)
        for left in reversed(range(spec.max_episode_steps)):
            actions = act(observations).astype(envs.action_space.dtype)
            observations, rewards, ended, _, _ = envs.step(actions.reshape(envs.action_space.shape))
            total += rewards[live].sum()
            live &= ~ended
            if total + self._best_reward * left * live.sum() < spec.reward_threshold * EPISODES:
                return False
            if not live.any():
                break
        return True

    def run(self, command, cap, sustain=False):
        """Runs a peer until it has solved the task, or sustained that, or spent `cap` seconds."""
        first, streak = None, []
        with contextlib.closing(_Peer(command)) as peer, contextlib.suppress(_OutOfSteps):
            steps = peer.await_check()
            start_up = peer.seconds
            while len(streak) < (PASSES_TO_SUSTAIN if sustain else 1) and peer.seconds < cap:
                steps = peer.train_to(next_check(steps))
                streak = [*streak, steps] if self.passes(peer.act) else []
                if streak and first is None:
                    first = peer.seconds
        seconds, capped = first or peer.seconds, first is None
        sustained = Figure(streak[0] if streak else steps, len(streak) < PASSES_TO_SUSTAIN)
        return Result(
            Figure(seconds, capped),
            Figure(seconds - start_up, capped),
            sustained if sustain else None,
        )


class _OutOfSteps(Exception):
    """The peer has taken all the steps that its settings allow."""


class _Peer:
    """`seconds` counts from the start of the process, but not while it waits for the judge."""

    def __init__(self, command):
        self.seconds = 0.0
        env = os.environ | ONE_THREAD
        self._resumed = time.perf_counter()
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env
        )

    def await_check(self):
        (steps,) = self._receive(np.int64, 1)
        self.seconds += time.perf_counter() - self._resumed
        return int(steps)

    def train_to(self, steps):
        self._resumed = time.perf_counter()
        self._send(np.int64(steps).tobytes())
        return self.await_check()

    def act(self, observations):
        self._send(np.int64(0).tobytes() + observations.astype(np.float32).tobytes())
        return self._receive(np.float32, EPISODES)

    def close(self):
        with self._process:
            self._process.kill()

    def _send(self, message):
        self._process.stdin.write(message)
        self._process.stdin.flush()

    def _receive(self, kind, count):
        message = self._process.stdout.read(count * np.dtype(kind).itemsize)
        if not message:
            if self._process.wait():
                raise subprocess.CalledProcessError(self._process.returncode, self._process.args)
            raise _OutOfSteps
        return np.frombuffer(message, kind)
