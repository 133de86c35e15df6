# LWR, taught from examples, on the comparison's own reward (figure 7)
env: MountainCarPaper-v0
# The examples are the first steps of a learner that is far from optimal.
arms:
  lwr:
    {learner: lwr, gamma: 0.99, alpha: 0.2, teacher: fuzzy-qmap, taught_steps: 3000,
     env.goal_reward: 1, env.step_reward: 0, env.retreat_reward: -1}
  lwr without the penalty:
    {learner: lwr, gamma: 0.99, alpha: 0.2, teacher: fuzzy-qmap, taught_steps: 3000,
     env.goal_reward: 1, env.step_reward: 0}
  fuzzy-qmap: {learner: fuzzy-qmap}
seeds: 10
episodes: 25
steps: 20000
test_at_episodes: [5]
checks: none
eval_env_options: {starts: grid, max_episode_steps: 200}
