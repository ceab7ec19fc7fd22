# Endres and Riegler: as eta_w grows, the eigenvalue that limits slow learning tends to that of the fast
# time scale. Theory alone.
#
#   etasweep plot online_fast_limit.h5 --quantity lambda_par --where scaling=slow
model: online
measure: stability
params:
  eta: [1, 2, 3]
cases:
  - {scaling: slow, eta_w: {from: 0.1, to: 1e5, count: 49, spacing: log}}
  - {scaling: fast, eta_w: [1e-6, 1]}
