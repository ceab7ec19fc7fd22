# mlp_fractal.yaml with a fresh seed, for the claim whose criterion was chosen after seeing its runs.
model: mlp
measure: curve
runs: 1
seed: 31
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
