# With label noise the teacher is no fixed point, and there is no theory of stability. This finds the largest
# learning rate at which half of the runs still have an error below the threshold at the end.
#
#   etasweep run jobs/online_noisy_boundary.yaml && etasweep plot online_noisy_boundary.h5
model: online
measure: curve
runs: 10000
seed: 1
search: {over: eta, from: 0.5, to: 8, spacing: log, for: converged = 0.5, tolerance: 1%}
params:
  noise: {from: 0.05, to: 0.3, step: 0.05}
  N: [20, 200]
  R0: 0.5
  threshold: 0.02
  alpha: 30
