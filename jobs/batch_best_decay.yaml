# The weight decay that gives the least generalisation error at the end of training. For a linear teacher it
# is the variance of the label noise, whatever the load.
#
#   etasweep run jobs/batch_best_decay.yaml && etasweep plot batch_best_decay.h5
model: batch
measure: curve
runs: 100000
seed: 1
search: {over: weight_decay, from: 0.001, to: 10, spacing: log, for: min eg_mean, tolerance: 5%}
params:
  noise: {from: 0.3, to: 1.5, step: 0.2}
  alpha: [1, 2]
  N: 50
  teacher: linear
  eta: 0.02
  t: .inf
