# Bös and Opper, Fig. 3 and eq. 18: with many examples, two steps at eta = 1 / xi_max do as well as
# training to the end. `scaling: relative` measures eta in that unit.
model: batch
measure: curve
seed: 1
params:
  scaling: relative
  eta: 1
  N: 200
  teacher: tanh
  gain: 5
  t: [1, 2, 3, .inf]
  alpha: {from: 10, to: 1e5, count: 41, spacing: log}
cases:
  - alpha: {from: 2, to: 10, count: 8, spacing: log}
  - eta: [0.8, 1, 1.2]  # one step reaches the floor only at eta = 1
  - {alpha: [2, 4, 10, 30, 100, 300, 1000], runs: 64}
