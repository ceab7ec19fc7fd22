# Endres and Riegler's last open question: the critical rate when K is of the order of N. The second layer's rate
# is 2 on the slow time scale, and on the fast one the same as that at K = N.
model: online
measure: critical
runs: 16
seed: 1
vars:
  kappa: [0.25, 0.5, 1, 1.5]
params:
  N: [16, 32, 64]
  K: kappa*N
  scaling: [slow, fast]
  eta_w: if(scaling == 1, 2, 2/K)
  horizon: max(3*K, 48)  # short beside the slowest mode, but that is not the one that turns unstable
