# How much the training starts matter
env: MountainCarPaper-v0
learners: [fuzzy-qmap-paper]
options:
  goal_cluster: position=0.5, velocity=0
vary:
  env.starts: [uniform, valley]
seeds: 20
episodes: 200
steps: 300000
checks: none
eval_env_options: {starts: grid, max_episode_steps: 200}
