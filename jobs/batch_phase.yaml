# Where batch gradient descent diverges: the fraction of training sets that are unstable, over (alpha, eta).
# Theory puts the boundary at eta = 2 / (1 + sqrt(alpha))^2. A small network blurs it, and moves it up.
#
#   etasweep run jobs/batch_phase.yaml && etasweep plot batch_phase.h5
model: batch
measure: stability
runs: 64
seed: 1
params:
  alpha: {from: 0.1, to: 4, step: 0.1}
  eta: {from: 0.05, to: 1.5, step: 0.025}
  N: [20, 200]
