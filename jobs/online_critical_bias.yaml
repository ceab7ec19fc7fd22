# The critical rate of the weights against the rate of the bias. Endres and Riegler find that it does not
# depend on eta_bias, which holds on every time scale but the fast one.
model: online
measure: critical
seed: 1
params:
  scaling: [slow, 0.5, fast]
  phi: 1
  N: 1000
  horizon: 50
cases:
  - eta_bias: {from: 0.1, to: 4, step: 0.1}  # theory alone
  - {eta_bias: [0.5, 1, 1.5, 2, 2.5], runs: 32}
