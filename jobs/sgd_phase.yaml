# The three phases of SGD over batch size and learning rate: a finite mean error, heavy tails, and divergence.
# With few inputs, the middle one is wide.
model: sgd
measure: stability
runs: 32
seed: 1
params:
  N: 2
  batch_size: [1, 2, 3, 4, 6, 8, 12, 16, 24, 32]
  eta: {from: 0.3, to: 2.1, step: 0.05}
  horizon: 500
