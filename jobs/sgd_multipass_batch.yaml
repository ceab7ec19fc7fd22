# The full batch of jobs/sgd_multipass.yaml as the batch model, whose rate is that one's over alpha.
model: batch
measure: curve
params:
  alpha: 2
  teacher: linear
  noise: 0.5
  eta: 0.02
  t: {from: 1, to: 600, count: 20, spacing: log}
