# Where on-line learning has converged by the end, over the rates of both layers. The 9 x 9 grid is refined
# along the boundary, to the sharpness of 129 x 129.
#
#   etasweep run jobs/online_refined.yaml && etasweep plot online_refined.h5
model: online
measure: curve
runs: 32
seed: 1
paired: [eta, eta_w]
refine: {over: [eta, eta_w], by: converged = 0.5, levels: 4}
params:
  eta: {from: 0.1, to: 4.9, count: 9}
  eta_w: {from: 0.1, to: 4.1, count: 9}
  scaling: fast
  N: 100
  R0: 0.5
  w0: 0.5
  alpha: 40
