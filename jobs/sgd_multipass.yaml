# Many passes over one training set. Small batches keep the error above that of full-batch descent, which is the last
# batch size here and is jobs/sgd_multipass_batch.yaml too.
model: sgd
measure: curve
runs: 1024
seed: 1
params:
  N: 100
  alpha: 2
  noise: 0.5
  eta: 0.04
  batch_size: [4, 16, 200]
  t: {from: 1, to: 600, count: 20, spacing: log}
