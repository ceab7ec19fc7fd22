# The power of the tails in jobs/sgd_tails.yaml.
model: sgd
measure: stability
params:
  N: 4
  batch_size: 1
  eta: [0.37, 0.39]
