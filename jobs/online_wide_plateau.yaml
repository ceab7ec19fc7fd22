# The plateau when K is of the order of N. Time goes in units of K, and each size is read at alpha = 50 K,
# when the theory for K << N is on its plateau.
model: online
measure: curve
runs: 12
seed: 2
vars:
  kappa: [0.125, 0.25, 0.5, 1]
params:
  K: [8, 16, 32]
  N: K/kappa
  eta: 2/K
  scaling: [slow, fast]
  eta_w: if(scaling == 1, 0.25, 0.25/K)
  closure: gaussian
  R0: 0.05
  alpha: [400, 800, 1600]
