# Heavy-ball momentum widens the stable range to eta < 2 (1 + momentum) / xi_max. The rate at which the
# weights converge, or diverge, in units where the limit without momentum is eta = 2.
model: batch
measure: stability
seed: 1
params:
  alpha: 4
  scaling: relative
  N: 1000
  momentum: [0, 0.25, 0.5, 0.8]
cases:
  - eta: {from: 0.05, to: 4, step: 0.025}  # theory alone
  - {eta: {from: 0.35, to: 3.95, step: 0.3}, runs: 32}
