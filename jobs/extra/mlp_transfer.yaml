# The best learning rate against the width, under lazy and rich scaling, for SGD and Adam. The label noise puts it
# well below the rates that diverge, in a smooth minimum.
model: mlp
measure: curve
runs: 1024
seed: 2
search: {over: eta, from: 0.01, to: 10, spacing: log, for: min log_eg_mean, tolerance: 5%, budget: 64000}
params:
  N: 8
  noise: 1
  K: [16, 64, 256]
  depth: 2
  scaling: [lazy, rich]
  optimizer: [sgd, adam]
  batch_size: 16
  test_size: 64
  track_sharpness: never
  t: 30
