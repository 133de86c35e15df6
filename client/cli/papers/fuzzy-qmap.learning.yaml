# The paper's map on its own reward, up to 5,000 arrivals
env: MountainCarPaper-v0
learners: [fuzzy-qmap-paper]
options:
  goal_cluster: position=0.5, velocity=0
seeds: 20
episodes: 5000
steps: 2000000
test_at_episodes: [25, 50, 100, 125, 150, 200, 300, 500, 1000, 2500]
checks: none
# The paper's test: 100 starts spread over the states, and 200 steps from each.
eval_env_options: {starts: grid, max_episode_steps: 200}
