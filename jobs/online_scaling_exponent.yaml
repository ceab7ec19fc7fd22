# Endres and Riegler's open question: with steps of eta_w / N^s in the second layer, which exponent s
# converges fastest at a given N? The measured asymptotic rate; theory is for infinite N.
model: online
measure: stability
runs: 32
seed: 1
params:
  scaling: {from: 0, to: 1, step: 0.125}
  N: [30, 300, 3000]
  eta: 2.7  # the best rate when only the first layer learns
  eta_w: [1, 2]
  horizon: 50
