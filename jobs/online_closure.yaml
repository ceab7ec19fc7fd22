# The fast second layer: Endres and Riegler's Gaussian closure against the exact moments, and large runs to
# decide between them. The parameters of their Fig. 1, from a fixed start.
model: online
measure: curve
seed: 1
params:
  N: 4000
  scaling: fast
  eta: 2
  eta_w: 1
  R0: 0.1
  w0: 0.5
  alpha: {from: 0.5, to: 16, step: 0.5}
cases:
  - {closure: exact, runs: 8192}
  - closure: gaussian  # the closure is a matter of theory, so the same runs serve both
