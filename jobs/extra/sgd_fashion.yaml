# The exact edge of finite variance on the 10,000 test images of Fashion-MNIST (Xiao, Rasul and Vollgraf, 2017), beside
# the rate at which runs diverge. Neither depends on the labels. fashion_mnist.py, beside this file, makes the data.
model: sgd
measure: critical
runs: 16
seed: 1
params:
  data: fashion_mnist_test.h5
  standardize: center
  horizon: 500
cases:
  - {batch_size: [1, 2], runs: 512}
  - {batch_size: [4, 8, 16], runs: 32}
  - batch_size: [64, 256]
