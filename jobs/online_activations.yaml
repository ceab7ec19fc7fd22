# Learning curves for each activation function of the student, from an erf teacher and from a relu teacher.
model: online
measure: curve
runs: 256
seed: 1
params:
  N: 2000
  eta: 0.5
  R0: 0.3
  activation: [erf, tanh, relu, linear]
  teacher_activation: [erf, relu]
  alpha: {from: 0, to: 50, step: 1}
