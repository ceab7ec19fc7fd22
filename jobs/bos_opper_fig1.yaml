# Bös and Opper, Fig. 1: near the storage capacity, the training error goes on falling while the
# generalisation error passes through a minimum. The paper's parameters.
model: batch
measure: curve
runs: 4096
seed: 1
params:
  alpha: 1.5
  eta: 0.1
  N: 200
  teacher: tanh
  gain: 5
  t: [0, {from: 1, to: 1000, count: 61, spacing: log}]
