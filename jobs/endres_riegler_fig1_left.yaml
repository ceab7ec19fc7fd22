# Endres and Riegler, Fig. 1 (left): the eigenvalues at the teacher, with the second layer on the slow and
# on the fast time scale. The paper's parameters. Runs measure the largest, as the rate of the error.
#
#   etasweep plot endres_riegler_fig1_left.h5 --quantity lambda --panels scaling
model: online
measure: stability
seed: 1
params:
  eta_w: 1
  scaling: [slow, fast]
  N: 1000
cases:
  - eta: {from: 0.05, to: 4.5, step: 0.05}  # theory alone
  - {eta: {from: 0.5, to: 4.5, step: 0.5}, runs: 32}
  - {eta: 0.5, runs: 256}  # Where the rate is small, noise counts most,
  - {eta: 4, N: 16000, runs: 32}  # and close to the critical rate finite size does.
