# Where on-line learning leaves the teacher, over the rates of the weights and of the bias, on three time
# scales of the bias.
model: online
measure: stability
runs: 32
seed: 1
params:
  eta: {from: 0.4, to: 7.2, step: 0.4}
  eta_bias: {from: 0.4, to: 6, step: 0.4}
  phi: 1
  scaling: [slow, 0.5, fast]
  N: 400
  horizon: max(40, 25/eta)  # longer than the slowest mode takes to decay
