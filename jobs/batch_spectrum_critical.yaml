# The critical rate for inputs with a power-law spectrum, from the edge of the generalised
# Marchenko-Pastur law.
model: batch
measure: critical
seed: 1
params:
  alpha: 2
  N: [100, 200, 400]
cases:
  - spectrum_exponent: {from: 0, to: 2, step: 0.1}  # theory alone
  - {spectrum_exponent: [0, 0.5, 1, 2], runs: 64}
