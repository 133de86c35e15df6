# The settings that the paper leaves to be chosen
env: PreyHunters-v0
arms:
  8 by 8: {learner: qsom, size: 8}
  16 by 16: {learner: qsom, size: 16}
  hexagonal: {learner: qsom, arrangement: hexagonal}
  low map rate: {learner: qsom, eta: 0.05, eta_final: 0.01}
  slow decay: {learner: qsom, ordering_steps: 10000}
seeds: 3
steps: 5000
checks: none
