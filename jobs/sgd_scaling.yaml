# Scaling laws. With variances k^-a and a teacher's power k^-b, the error falls as t^-((b - 1)/a), or as
# t^-(2 - 1/a) if that is slower: then SGD's own noise is what is left. Runs take the first decades.
model: sgd
measure: curve
runs: 128
seed: 1
params:
  N: 20000
  batch_size: 32
  eta: 0.25
  t: {from: 1, to: 1e9, count: 37, spacing: log}
  t_runs: 320
cases:
  - {spectrum_exponent: 3, teacher_exponent: [2, 4, 8]}
  - {spectrum_exponent: 2.5, teacher_exponent: 2.5}
