# Endres and Riegler, Fig. 1 (right): learning curves with the second layer on the slow and on the fast
# time scale. The paper's parameters, start and Gaussian closure.
model: online
measure: curve
runs: 1024
seed: 1
keep: [runs]
params:
  N: 100
  eta: 2
  eta_w: 1
  Q0: 1
  R0: random
  w0: 0.5
  alpha: {from: 0, to: 80, step: 0.5}
cases:
  - scaling: slow
  - {scaling: fast, closure: gaussian}
