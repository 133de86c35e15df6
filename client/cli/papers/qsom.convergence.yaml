# Quarry's qsom beside the paper's baselines and a script, all with the same aids
env: PreyHunters-v0
learners: [qsom, modular-q, qcon, surround]
seeds: 5
steps: 20000
