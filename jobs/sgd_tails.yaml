# Between eta_var and eta_c the error has a power-law tail: 1 - converged is the chance that it exceeds the threshold.
# jobs/sgd_tail_index.yaml has the theory of its power.
model: sgd
measure: curve
runs: 40000
seed: 1
params:
  N: 4
  batch_size: 1
  eta: [0.37, 0.39]
  noise: 1
  t: 600
  threshold: [1e2, 3e3, 1e5]
