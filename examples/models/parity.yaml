# The plateau lengthens with the number of bits in the parity.
model: parity.py
runs: 4
params:
  bits: [2, 3]
  eta: 0.2
  t: [0, 10, 30, 100, 300, 1000]
