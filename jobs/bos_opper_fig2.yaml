# Bös and Opper, Fig. 2: the steps until training stops, early or at a low training error. The paper's
# parameters. Near alpha = 1 a run may not finish by t_max, so each run is kept and medians are stored.
model: batch
measure: stopping
seed: 1
keep: [runs]
params:
  eta: 0.01
  N: 200
  teacher: tanh
  gain: 5
  epsilon: [0.001, 0.01]
  t_max: 1e6
cases:
  - alpha: {from: 0.1, to: 10, count: 81, spacing: log}  # theory alone
  - {alpha: [0.1, 0.2, 0.35, 0.5, 0.7, 1.4, 2, 3, 5, 10], runs: 256}
  - {alpha: 1, runs: 128}
