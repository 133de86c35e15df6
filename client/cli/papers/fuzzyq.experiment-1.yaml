# Experiment I: finding a destination (figure 3)
env: GoalGrid-v0
# The paper gives no rates, so these are ours.
arms:
  Q-learning: {learner: q-learning, env.view: cell, goal.mode: native, alpha: 0.5, temperature: 0.01}
  distance: {learner: fuzzyq-paper, env.view: distance, alpha: 0.1, temperature: 0.03}
  axes: {learner: fuzzyq-paper, env.view: axes, alpha: 0.5, temperature: 0.01}
  axes with exponent 2: {learner: fuzzyq-paper, env.view: axes, exponent: 2, alpha: 0.1, temperature: 3}
  fuzzyq: {learner: fuzzyq, env.view: offsets}
options:
  q-learning: {gamma: 0.9, lambda: 0, alpha_half_life: 0, exploration: boltzmann, exploration_decay: none}
seed: 1000
seeds: 30
episodes: 300
test_at_episodes: [2, 5, 10, 20, 50, 100]
checks: none
