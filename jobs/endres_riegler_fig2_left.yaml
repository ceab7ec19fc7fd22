# Endres and Riegler, Fig. 2 (left): a perceptron whose bias learns on the slow and on the fast time scale.
# The paper's parameters. It gives no start for the bias, which is 0 here.
model: online
measure: curve
runs: 256
seed: 1
keep: [runs]
params:
  N: 100
  eta: 1
  eta_bias: 1
  phi: 1
  Q0: 1
  R0: random
  scaling: [slow, fast]
  alpha: {from: 0, to: 100, step: 1}
