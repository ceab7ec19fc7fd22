# Two hidden units whose second layer learns on each time scale. Endres and Riegler say that their result
# for one unit extends to such networks. The units start unequal, so that every mode takes part.
model: online
measure: curve
runs: 32
seed: 1
params:
  K: 2
  N: [1000, 4000]
  eta: 1
  eta_w: 0.5
  w0: 0.5
  scaling: [slow, 0.5, fast]
  alpha: {from: 2, to: 300, step: 2}
network:
  R0: [[0.6, 0.1], [0, 0.3]]
