# The boundary of trainability of one network on one training set, over the rates of its two layers (after
# Sohl-Dickstein, 2024). The 33 x 33 grid is refined along it to 1024 x 1024 cells.
model: mlp
measure: curve
runs: 1
seed: 1
paired: [eta, eta_w]
refine: {over: [eta, eta_w], by: diverged = 0.5, levels: 5}
params:
  N: 8
  alpha: 2
  teacher: sign
  K: 8
  scaling: rich
  eta: {from: 1, to: 10000, count: 33, spacing: log}
  eta_w: {from: 1, to: 32, count: 33, spacing: log}
  test_size: 1
  track_sharpness: never
  t: 300
