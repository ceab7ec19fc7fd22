# Points of mlp_fashion.yaml with a fresh seed, for the claim whose criterion was chosen after seeing its runs.
model: mlp
measure: curve
runs: 8
seed: 31
keep: [accuracy]
params:
  data: fashion_mnist_train.h5
  test_data: fashion_mnist_test.h5
  standardize: unit
  loss: cross_entropy
  activation: relu
  K: [16, 128]
  depth: 2
  scaling: rich
  batch_size: 32
  eta: {from: 0.25, to: 32, count: 8, spacing: log}
  schedule: 1 - t/300
  t: 300
