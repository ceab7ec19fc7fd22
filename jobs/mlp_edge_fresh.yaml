# mlp_edge.yaml with a fresh seed, for the claim whose criterion was chosen after seeing its runs.
model: mlp
measure: curve
runs: 40
seed: 31
paired: [eta, momentum]
params:
  N: 8
  alpha: 16
  teacher: sign
  noise: 0.5
  K: 16
  depth: 2
  scaling: rich
  eta: [2, 3]
  momentum: [0, 0.5]
  track_sharpness: always
  test_size: 100
  t: {from: 0, to: 1000, step: 25}
