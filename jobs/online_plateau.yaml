# The symmetric plateau of a committee of three units (Saad and Solla): its error, and the time to escape
# from it, which grows as ln N.
model: online
measure: plateau
runs: 32
seed: 1
keep: [runs]
params:
  K: 3
  eta: 0.5
  N: [100, 300, 1000, 3000, 10000, 30000]
