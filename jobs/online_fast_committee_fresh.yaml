# Points of online_fast_committee.yaml with a fresh seed, for the claims whose criteria
# were chosen after seeing its runs.
model: online
measure: curve
runs: 256
seed: 2
params:
  K: 2
  N: [1000, 4000]
  eta: 1
  eta_w: 0.5
  w0: 0.5
  scaling: [slow, 0.5, fast]
  alpha: {from: 2, to: 300, step: 2}
network:
  R0: [[0.6, 0.1], [0, 0.3]]
