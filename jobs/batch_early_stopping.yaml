# Early stopping against weight decay, first half: the error at which training is stopped early.
# batch_weight_decay.yaml is the second half.
model: batch
measure: stopping
seed: 1
params:
  eta: 0.01
  N: 200
  teacher: tanh
  gain: 5
  epsilon: 0.1  # t_train is not wanted here, so let it end soon
cases:
  - alpha: {from: 0.25, to: 4, step: 0.125}  # theory alone
  - {alpha: [0.5, 1.5, 2.5, 3.5], runs: 1024}
