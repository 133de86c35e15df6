# Experiment II: very large benefit at very low cost (figure 4)
env: TrapGrid-v0
# The paper gives no rates, so these are ours.
arms:
  Q-learning: {learner: q-learning, env.view: cell, goal.mode: native, alpha: 1, temperature: 0.001}
  Q-learning on the goal: {learner: q-learning, env.view: cell, goal.mode: hold, alpha: 1, temperature: 0.001}
  fuzzyq-paper: {learner: fuzzyq-paper, env.view: benefit_cost, alpha: 0.5, temperature: 0.03}
  exponent 2: {learner: fuzzyq-paper, env.view: benefit_cost, exponent: 2, alpha: 0.1, temperature: 0.1}
  fuzzyq: {learner: fuzzyq, env.view: benefit_cost}
options:
  q-learning: {gamma: 0.9, lambda: 0, alpha_half_life: 0, exploration: boltzmann, exploration_decay: none}
seed: 1000
seeds: 30
episodes: 300
test_at_episodes: [2, 5, 10, 20, 50, 100]
checks: none
