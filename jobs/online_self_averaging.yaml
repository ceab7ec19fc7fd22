# Endres and Riegler: on the fast time scale w is not self-averaging. Its variance over runs, which is
# runs * w_sem^2, tends to w_var_theory as N grows, while on the slow scale it falls as 1/N.
model: online
measure: curve
seed: 1
params:
  N: [100, 200, 400, 800, 1600, 3200, 6400]
  scaling: [slow, 0.5, fast]
  eta: 2
  eta_w: 1
  R0: 0.5
  w0: 0.5
  alpha: 2
cases:
  - runs: 1000
  - {scaling: fast, N: 6400, runs: 32768}
