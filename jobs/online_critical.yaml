# The critical rate of the first layer against the rate of the second. Endres and Riegler find that it does
# not depend on eta_w, which holds on every time scale but the fast one.
model: online
measure: critical
seed: 1
params:
  scaling: [slow, 0.5, fast]
  N: 1000
  horizon: 50
cases:
  - eta_w: {from: 0.05, to: 3.3, step: 0.05}  # theory alone
  - {eta_w: [0.5, 1, 1.5, 2, 2.5], runs: 32}
