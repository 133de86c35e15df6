# qsom for one agent with a long horizon. Its defaults suit a team with a shaped reward.
#   quarry train client/examples/qsom_alone.yaml --env Pendulum-v1
env: CartPole-v1
learner: qsom
steps: 30000
options:
  gamma: 0.98
  lambda: 0.8
  epsilon: 0.03
  replay_window: 20000
  replay_steps: 20000
  alpha: 0.15
  coarse_alpha: 0.03
  slopes: 3
  sharing_sigma: 0.5
