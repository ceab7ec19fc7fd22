# The best learning rate against the width, under lazy and rich scaling, for SGD and Adam.
model: mlp
measure: curve
runs: 512
seed: 1
search: {over: eta, from: 0.01, to: 100, spacing: log, for: min log_eg_mean, tolerance: 5%, budget: 2000}
params:
  N: 8
  teacher: tanh
  gain: 2
  K: [16, 32, 64, 128]
  depth: 2
  scaling: [lazy, rich]
  optimizer: [sgd, adam]
  batch_size: 16
  test_size: 64
  track_sharpness: never
  t: 50
