# Points of online_scaling_exponent.yaml with a fresh seed, for the claims whose criteria
# were chosen after seeing its runs.
model: online
measure: stability
seed: 2
params:
  N: [30, 300, 3000]
  eta: [2, 3.8]
  eta_w: 1
  horizon: 100
cases:
  - {scaling: {from: 0, to: 1, step: 0.125}, runs: 64}
