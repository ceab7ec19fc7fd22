# The fast curve of Endres and Riegler's Fig. 2 (left) for growing N: from random starts, and from the
# start that theory takes at their N = 100.
model: online
measure: curve
seed: 2
params:
  N: [100, 400, 1600, 6400]
  scaling: fast
  eta: 1
  eta_bias: 1
  phi: 1
  R0: [random, 0.1]
  alpha: {from: 4, to: 60, step: 4}
cases:
  - runs: 1024
  - {N: [100, 400, 1600], R0: 0.1, runs: 4096}
