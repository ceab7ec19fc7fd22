# Where on-line learning leaves the teacher, over the rates of both layers. The 9 x 9 grid is refined along the
# boundary, to the sharpness of 129 x 129.
#
#   etasweep run jobs/online_refined.yaml && etasweep plot online_refined.h5
model: online
measure: stability
runs: 31
seed: 1
paired: [eta, eta_w]
refine: {over: [eta, eta_w], by: unstable_mean = 0.5, levels: 4}
params:
  eta: {from: 1, to: 5, count: 9}
  eta_w: {from: 0.1, to: 4.1, count: 9}
  scaling: fast
  N: 30
  horizon: 100
