# Points of bos_opper_fig2.yaml with a fresh seed, for the claims whose criteria
# were chosen after seeing its runs.
model: batch
measure: stopping
seed: 2
keep: [runs]
params:
  eta: 0.01
  N: 200
  teacher: tanh
  gain: 5
  epsilon: [0.001, 0.01]
  t_max: 1e6
cases:
  - {alpha: [0.1, 0.2, 0.35, 0.5, 0.7, 1.4, 2, 3, 5, 10], runs: 1024}
  - {alpha: 1, runs: 128}
