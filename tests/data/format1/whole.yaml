# Finished, and in the archive.
model: online
measure: curve
runs: 5
seed: 3
keep: [runs, overlaps]
paired: [scaling]
params: {eta: 0.8, scaling: [slow, 0.5], N: 30, K: 2, eta_w: 0.3, alpha: [0, 4]}
network:
  R0: [[0.6, 0.1], [0, 0.5]]
