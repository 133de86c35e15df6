"""A hunter that learns a table of values. Usage: python hunter.py SESSION SEAT STEPS"""

import sys

import numpy as np
import quarry_rl


def rows(seen: np.ndarray) -> tuple[np.ndarray, ...]:  # one for each partner
    return np.sign(seen[1]).astype(int), *np.rint(2 * seen[2:] + 2).astype(int).reshape(-1, 2).T


table = np.ones((2, 5, 5, 5))  # off the prey's axis or on it, a partner's x and y, the move
with quarry_rl.connect() as q, q.join(sys.argv[1], seat=sys.argv[2]) as env:
    seen, info = env.reset()
    for _ in range(int(sys.argv[3])):
        values, learning = table[rows(seen)].mean(axis=0), not info["evaluating"]
        move = np.where(info["action_mask"], values, -np.inf).argmax()
        after, reward, captured, truncated, info = env.step(move)
        if learning and not (info["late"] or info["interrupted"]):
            future = 0 if captured else table[rows(after)].mean(axis=0).max()
            table[(*rows(seen), move)] += 0.1 * (float(reward) + 0.9 * future - values[move])
        seen, info = env.reset() if captured or truncated else (after, info)
