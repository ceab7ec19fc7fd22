# Endres and Riegler, Fig. 1 (right), with their R(0) of order 1/sqrt(N) read as exactly that in every run.
model: online
measure: curve
runs: 4096
seed: 2
params:
  N: 100
  eta: 2
  eta_w: 1
  R0: 0.1
  w0: 0.5
  alpha: {from: 1, to: 80, step: 1}
cases:
  - scaling: slow
  - {scaling: fast, closure: gaussian}
