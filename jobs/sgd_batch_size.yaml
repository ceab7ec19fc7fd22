# The largest learning rate grows in proportion to the batch size, and levels off at a critical batch size, which
# momentum raises by (1 + momentum) / (1 - momentum).
model: sgd
measure: critical
seed: 1
params:
  N: 1000
  spectrum_exponent: 0.5
  momentum: [0, 0.5, 0.9]
  horizon: 1000
cases:
  - batch_size: [1, 2, 8, 16, 32, 128, 256, 512, 2048, 4096, 8192, 32768, 65536]  # theory alone
  - {batch_size: [4, 64, 1024, 16384], runs: 8}
