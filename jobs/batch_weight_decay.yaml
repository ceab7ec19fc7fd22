# Early stopping against weight decay, second half: the error after training to the end, for each strength
# of the decay. batch_early_stopping.yaml is the first half.
model: batch
measure: curve
seed: 1
params:
  eta: 0.01
  N: 200
  teacher: tanh
  gain: 5
  t: .inf
  alpha: {from: 0.25, to: 4, step: 0.125}
cases:
  - weight_decay: [0, {from: 0.01, to: 10, count: 61, spacing: log}]  # theory alone
  - {alpha: [0.5, 1.5, 3], weight_decay: {from: 0.01, to: 10, count: 7, spacing: log}, runs: 2048}
