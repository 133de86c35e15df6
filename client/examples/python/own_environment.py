"""Learn to hold the level of a simulated tank, behind a safety interlock."""

import gymnasium
import numpy as np
import quarry_rl


class Tank(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(0, 1, (1,))
    action_space = gymnasium.spaces.Discrete(3)  # The pump: off, half or full.

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.level = self.np_random.uniform(0.1, 0.9)
        return np.float32([self.level]), {}

    def step(self, action):
        pump = 0 if self.level > 0.9 else action
        self.level = max(0, self.level + 0.04 * pump - 0.05 * np.sqrt(self.level))
        reward = -abs(self.level - 0.6)
        # The learner is told what the interlock really let through.
        return np.float32([self.level]), reward, False, False, {"applied_action": pump}


tank = gymnasium.wrappers.TimeLimit(Tank(), 50)

with quarry_rl.connect() as q:
    agent = q.learner("fuzzy-qmap", tank.observation_space, tank.action_space, names=["level"])
    agent.learn(tank, steps=2000)
    agent.save("tank.quarry")

    agent = q.load("tank.quarry")
    print("pump when low and high:", agent.predict([0.3]), agent.predict([0.85]))
    print(f"mean return {agent.evaluate(tank, episodes=10, max_steps=50).mean_return:.2f}")
