# The critical rate of batch descent over (alpha, N). It approaches 2 / (1 + sqrt(alpha))^2 from above, as
# N^(-2/3); `etasweep compare` extrapolates it.
model: batch
measure: critical
seed: 1
params:
  N: [25, 100, 400, 1600, 6400, 25600]
cases:
  - alpha: {from: 0.25, to: 4, step: 0.125}  # theory alone
  - {alpha: [0.25, 0.5, 1, 1.5, 2, 3, 4], runs: 512}
