# The lazy, catapult and divergent phases of one linear hidden layer on one example (Lewkowycz and others, 2020).
# At infinite width the sharpness is 2.
model: mlp
measure: curve
runs: 32
seed: 1
vars:
  inverse_width: {from: 0.0009765625, to: 0.5, count: 10, spacing: log}
params:
  data: one_example.csv
  activation: linear
  K: round(1/inverse_width)
  eta: {from: 0.25, to: 2.75, step: 0.1}
  t: [0, 100]
