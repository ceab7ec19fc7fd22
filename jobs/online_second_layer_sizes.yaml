# The fast curve of Endres and Riegler's Fig. 1 (right) for growing N: from random starts, and from the
# start that theory takes at their N = 100. The exact closure leaves no other cause for a gap.
model: online
measure: curve
runs: 1024
seed: 2
params:
  N: [100, 400, 1600, 6400]
  scaling: fast
  closure: exact
  eta: 2
  eta_w: 1
  w0: 0.5
  R0: [random, 0.1]
  alpha: {from: 1, to: 30, step: 1}
