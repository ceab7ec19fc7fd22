# Endres and Riegler, Fig. 2 (right): a committee of two units whose biases learn on the slow and on the
# fast time scale. The paper's parameters; it gives no start, which is random here. Some fast runs stay
# trapped, so each run is kept: the median and the converged fraction say more than the mean.
model: online
measure: curve
runs: 400
seed: 1
keep: [runs]
params:
  K: 2
  N: 100
  eta: 0.8
  eta_bias: 0.5
  phi: 1
  scaling: [slow, fast]
  alpha: {from: 0, to: 800, step: 10}
