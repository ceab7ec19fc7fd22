# How the critical rate of a soft committee machine falls as hidden units are added.
model: online
measure: critical
seed: 1
params:
  N: 500
  horizon: 50
cases:
  - K: [5, 7, 8, 10, 12, 16, 20, 24]  # theory alone
  - {K: [1, 2, 3, 4, 6], runs: 16}
