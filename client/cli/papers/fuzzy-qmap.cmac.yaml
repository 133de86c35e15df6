# The map beside CMAC, which has the comparison's own reward (figure 8)
env: MountainCarPaper-v0
arms:
  fuzzy-qmap-paper: {learner: fuzzy-qmap-paper, goal_cluster: "position=0.5, velocity=0"}
  cmac: {learner: cmac, env.goal_reward: 1, env.step_reward: 0, env.retreat_reward: -1}
  cmac without the penalty: {learner: cmac, env.goal_reward: 1, env.step_reward: 0}
options:
  cmac: {update: paper, gamma: 0.99, alpha: 0.2, epsilon: 0.1}
seeds: 10
episodes: 2500
steps: 500000
test_at_episodes: [25, 50, 100, 150, 200, 500, 1000]
checks: none
eval_env_options: {starts: grid, max_episode_steps: 200}
