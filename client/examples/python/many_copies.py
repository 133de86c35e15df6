"""Search for a linear CartPole controller by trying 4,096 at once on a server."""

import numpy as np
import quarry_rl

with quarry_rl.connect() as q:
    envs = q.make_vec("CartPole-v1", num_envs=4096)
    gains = np.random.default_rng(0).normal(size=(envs.num_envs, 4))
    standing = np.ones(envs.num_envs, bool)

    observations, _ = envs.reset(seed=0)
    for _ in range(500):
        pushes = (observations * gains).sum(axis=1) > 0
        observations, _, terminated, _, _ = envs.step(pushes.astype(int))
        standing &= ~terminated

    print(f"{standing.sum()} controllers kept the pole up, such as {gains[standing][0].round(2)}")
