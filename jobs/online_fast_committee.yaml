# Two hidden units whose second layer learns on each time scale. Endres and Riegler say that their result
# for one unit extends to such networks.
model: online
measure: curve
runs: 64
seed: 1
params:
  K: 2
  N: 4000
  eta: 1
  eta_w: 0.5
  R0: 0.3
  w0: 0.5
  scaling: [slow, 0.5, fast]
  alpha: {from: 1, to: 60, step: 1}
