# The chance that a training set is unstable, in a window of eta that shrinks as N^(-2/3). Against the
# rescaled rate, every size follows the Tracy-Widom law. The paper's eta_max is eta = 2 in these units.
model: batch
measure: stability
runs: 1000
seed: 1
params:
  alpha: 1.5
  scaling: relative
cases:
  - {N: 50, eta: {from: 1.8, to: 2.44, step: 0.04}}
  - {N: 200, eta: {from: 1.925, to: 2.165, step: 0.015}}
  - {N: 800, eta: {from: 1.97, to: 2.066, step: 0.006}}
