# The rate in mlp_catapult.yaml at which half the runs diverge.
model: mlp
measure: curve
runs: 1024
seed: 1
search: {over: eta, from: 0.25, to: 3, for: diverged = 0.5, tolerance: 1%}
params:
  data: one_example.csv
  activation: linear
  K: [2, 4, 16, 64, 256, 1024]
  track_sharpness: never
  t: 100
