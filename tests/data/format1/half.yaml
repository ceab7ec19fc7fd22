# Stopped once and then killed: its work lies in the archive's columns, in its unfinished records and in the journal.
model: batch
measure: curve
runs: 50000
params: {alpha: [0.5, 1, 1.5, 2, 3], eta: 0.1, N: 50, teacher: sign, t: [1, 60]}
