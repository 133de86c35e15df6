# QSOM as printed, on absolute positions with no aids
env: PreyHunters-v0
env_options: {view: absolute, shaping: 0, mask: false, groups: false}
learners: [qsom-paper]
vary:
  env.size: [7, 30]
seeds: 5
steps: 100000
checks: none
