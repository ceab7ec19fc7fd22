# Where on-line learning leaves the teacher, over the rates of the two layers, on three time scales of the
# second layer. Only on the fast scale does eta_w move the boundary, which reaches 0 at eta_w = 10/3.
#
#   etasweep run jobs/online_phase.yaml && etasweep plot online_phase.h5
model: online
measure: stability
runs: 32
seed: 1
params:
  eta: {from: 0.2, to: 5, step: 0.2}
  eta_w: {from: 0.2, to: 4, step: 0.2}
  scaling: [slow, 0.5, fast]
  N: 400
  horizon: 20 + 50/eta + 20/eta_w  # longer than the slowest mode takes to decay
