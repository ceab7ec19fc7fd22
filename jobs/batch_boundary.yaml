# The edge of stability of batch descent, found by the sweep itself: for each load and size, the learning rate
# at which half of the training sets diverge.
#
#   etasweep run jobs/batch_boundary.yaml && etasweep plot batch_boundary.h5
#   etasweep extrapolate batch_boundary.h5
model: batch
measure: stability
runs: 100000
seed: 1
search: {over: eta, from: 0.01, to: 5, spacing: log, for: unstable_mean = 0.5, tolerance: 0.5%}
params:
  alpha: {from: 0.2, to: 4, step: 0.2}
  N: [10, 30, 100, 1000]
