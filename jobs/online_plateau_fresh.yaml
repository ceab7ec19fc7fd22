# Points of online_plateau.yaml with a fresh seed, for the claims whose criteria
# were chosen after seeing its runs.
model: online
measure: plateau
runs: 32
seed: 2
params:
  K: 3
  eta: 0.5
  N: [1000, 30000]
