# Inputs whose covariance has power-law eigenvalues. Only the direct engine applies, and `auto` picks it.
model: batch
measure: curve
runs: 64
seed: 1
params:
  alpha: 2
  scaling: relative
  eta: 1
  N: 200
  noise: 0.2
  spectrum_exponent: [0, 1, 2]
  t: {from: 1, to: 1000, count: 31, spacing: log}
