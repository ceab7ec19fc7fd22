# With noisy labels a constant rate leaves an error of order eta. A rate that falls as 1/alpha removes it.
model: online
measure: curve
runs: 128
seed: 1
params:
  N: 500
  eta: 1
  noise: 0.3
  R0: 0.3
  eta_decay: [0, 0.05, 1]
  alpha: {from: 1, to: 2000, count: 34, spacing: log}
