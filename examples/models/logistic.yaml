# Where logistic regression begins to oscillate.
model: logistic.py
runs: 32
params:
  alpha: {from: 0.5, to: 8, count: 9, spacing: log}
  eta: {from: 1, to: 100, count: 13, spacing: log}
  t: [0, 1, 3, 10, 30]
