# Where on-line learning leaves the teacher, over the learning rate and the number of hidden units, on three
# time scales of the second layer.
model: online
measure: stability
runs: 32
seed: 1
params:
  eta: {from: 0.3, to: 4.5, step: 0.3}
  K: [1, 2, 3, 4]
  eta_w: 0.5
  scaling: [slow, 0.5, fast]
  N: 200
  horizon: 40
