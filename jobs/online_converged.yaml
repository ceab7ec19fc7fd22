# How soon on-line learning gets there: the fraction of runs whose error is below the threshold, over time
# and learning rate, for two sizes and three time scales of the second layer.
#
#   etasweep run jobs/online_converged.yaml && etasweep plot online_converged.h5
model: online
measure: curve
runs: 128
seed: 1
params:
  alpha: {from: 1, to: 40, step: 1}
  eta: {from: 0.2, to: 5, step: 0.2}
  N: [25, 400]
  scaling: [slow, 0.5, fast]
  eta_w: 1
  w0: 0.5
  threshold: 0.001
