"""Stable-Baselines3 on Gymnasium's environment, for judge.py. usage: TASK ALGORITHM SEED"""

import sys

import numpy as np
import stable_baselines3 as sb3
from judge import EPISODES
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

# The settings of RL Baselines3 Zoo 2.9.2.
ZOO = {
    ("MountainCar-v0", "DQN"): {
        "n_timesteps": 120_000,
        "learning_rate": 0.004,
        "batch_size": 128,
        "buffer_size": 10000,
        "learning_starts": 1000,
        "gamma": 0.98,
        "target_update_interval": 600,
        "train_freq": 16,
        "gradient_steps": 8,
        "exploration_fraction": 0.2,
        "exploration_final_eps": 0.07,
        "policy_kwargs": {"net_arch": [256, 256]},
    },
    ("CartPole-v1", "A2C"): {
        "n_envs": 8,
        "n_timesteps": 500_000,
    },
    ("CartPole-v1", "PPO"): {
        "n_envs": 8,
        "n_timesteps": 100_000,
        "n_steps": 32,
        "batch_size": 256,
        "gae_lambda": 0.8,
        "gamma": 0.98,
        "n_epochs": 20,
        "learning_rate": lambda left: left * 0.001,
        "clip_range": lambda left: left * 0.2,
    },
    ("Acrobot-v1", "A2C"): {
        "normalize": True,
        "n_envs": 16,
        "n_timesteps": 500_000,
        "gamma": 0.99,
    },
    ("Acrobot-v1", "PPO"): {
        "normalize": True,
        "n_envs": 16,
        "n_timesteps": 1_000_000,
        "n_steps": 256,
        "gae_lambda": 0.94,
        "gamma": 0.99,
        "n_epochs": 4,
    },
    ("Pendulum-v1", "PPO"): {
        "n_envs": 4,
        "n_timesteps": 100_000,
        "n_steps": 1024,
        "gae_lambda": 0.95,
        "gamma": 0.9,
        "n_epochs": 10,
        "learning_rate": 0.001,
        "clip_range": 0.2,
        "use_sde": True,
        "sde_sample_freq": 4,
    },
    ("Pendulum-v1", "SAC"): {
        "n_timesteps": 20_000,
        "learning_rate": 0.001,
    },
}


class Judged(BaseCallback):
    def _on_training_start(self):
        self._next_check = self._check()

    def _on_step(self):
        if self.num_timesteps >= self._next_check:
            self._next_check = self._check()
        return True

    def _check(self):
        send(np.int64(self.num_timesteps))
        normalizer = self.model.get_vec_normalize_env()
        shape = (EPISODES, *self.model.observation_space.shape)
        while not (step := receive(np.int64, 1)[0]):
            observations = receive(np.float32, np.prod(shape)).reshape(shape)
            if normalizer:
                observations = normalizer.normalize_obs(observations)
            send(self.model.predict(observations, deterministic=True)[0].astype(np.float32))
        return step


def send(numbers):
    sys.stdout.buffer.write(numbers.tobytes())
    sys.stdout.flush()


def receive(kind, count):
    return np.frombuffer(sys.stdin.buffer.read(count * np.dtype(kind).itemsize), kind).copy()


def main(task, algorithm, seed):
    settings = dict(ZOO[task, algorithm])
    envs = make_vec_env(task, settings.pop("n_envs", 1), seed=int(seed))
    if settings.pop("normalize", False):
        envs = VecNormalize(envs, gamma=settings["gamma"])
    steps = settings.pop("n_timesteps")
    model = getattr(sb3, algorithm)("MlpPolicy", envs, seed=int(seed), device="cpu", **settings)
    model.learn(steps, Judged())


if __name__ == "__main__":
    main(*sys.argv[1:])
