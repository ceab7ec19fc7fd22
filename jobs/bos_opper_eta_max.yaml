# Bös and Opper, eq. 17: training diverges above eta_max = 2 / xi_max, which is eta = 2 in relative units.
model: batch
measure: curve
runs: 1024
seed: 1
params:
  alpha: 1.5
  scaling: relative
  eta: [1, 1.8, 2.2]
  N: 200
  teacher: tanh
  gain: 5
  t: {from: 1, to: 1000, count: 61, spacing: log}
