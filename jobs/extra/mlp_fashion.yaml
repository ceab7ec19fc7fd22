# The test accuracy on Fashion-MNIST (Xiao, Rasul and Vollgraf, 2017) over the width and the learning rate, under rich
# scaling. fashion_mnist.py, beside this file, makes the data.
model: mlp
measure: curve
runs: 8
seed: 1
keep: [accuracy]
params:
  data: fashion_mnist_train.h5
  test_data: fashion_mnist_test.h5
  standardize: unit
  loss: cross_entropy
  activation: relu
  K: [16, 32, 64, 128]
  depth: 2
  scaling: rich
  batch_size: 32
  eta: {from: 0.25, to: 32, count: 8, spacing: log}
  schedule: 1 - t/300
  t: 300
