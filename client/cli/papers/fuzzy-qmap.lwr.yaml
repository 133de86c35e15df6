# The map beside LWR, which has examples and the comparison's own reward (figure 7)
env: MountainCarPaper-v0
# The examples are another learner's first steps, explorations included.
arms:
  fuzzy-qmap-paper: {learner: fuzzy-qmap-paper, goal_cluster: "position=0.5, velocity=0"}
  lwr:
    {learner: lwr, teacher: fuzzy-qmap, taught_steps: 3000,
     env.goal_reward: 1, env.step_reward: 0, env.retreat_reward: -1}
  lwr without the penalty:
    {learner: lwr, teacher: fuzzy-qmap, taught_steps: 3000, env.goal_reward: 1, env.step_reward: 0}
  fuzzy-qmap: {learner: fuzzy-qmap}
options:
  lwr: {gamma: 0.99, alpha: 0.2}
seeds: 10
episodes: 25
steps: 100000
test_at_episodes: [2, 5, 10]
checks: none
eval_env_options: {starts: grid, max_episode_steps: 200}
