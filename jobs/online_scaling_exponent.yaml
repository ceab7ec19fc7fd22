# Endres and Riegler's open question: with steps of eta_w / N^s in the second layer, which exponent s
# converges fastest at a given N? The asymptotic rate, at a moderate eta and near the critical one.
#
#   etasweep plot online_scaling_exponent.h5 --quantity rate --lines N
model: online
measure: stability
seed: 1
params:
  N: [30, 300, 3000]
  eta: [2, 3.8]
  eta_w: 1
  horizon: 100
cases:
  - {scaling: {from: 0, to: 1, step: 0.125}, runs: 64}
  - scaling: [0.001, 0.999]  # theory alone, which jumps at both ends
