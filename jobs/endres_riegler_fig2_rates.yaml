# The asymptotic rates that belong to Endres and Riegler's Fig. 2 (right), in theory and measured.
model: online
measure: stability
runs: 32
seed: 1
params:
  K: 2
  N: 1000
  eta: 0.8
  eta_bias: 0.5
  phi: 1
  scaling: [slow, fast]
