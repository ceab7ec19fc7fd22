# The learning rate that gives the least error after 200 steps, against the batch size, for SGD and Adam.
#
#   etasweep run jobs/sgd_best_rate.yaml && etasweep plot sgd_best_rate.h5
model: sgd
measure: curve
runs: 10000
seed: 1
search: {over: eta, from: 0.001, to: 3, spacing: log, for: min eg_mean, tolerance: 3%}
params:
  optimizer: [sgd, adam]
  batch_size: [1, 2, 4, 8, 16, 32, 64, 128]
  N: 32
  spectrum_exponent: 1
  noise: 0.5
  t: 200
