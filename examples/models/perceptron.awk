#!/usr/bin/env -S gawk -f
# Rosenblatt's perceptron rule on fresh Gaussian examples, as a model in the line protocol.
# Only the teacher's field, the student's and the rest of the input's length matter, whatever N is.

BEGIN {
  print "@etasweep 1"
  print "@about the perceptron rule, after t examples for each input"
  print "@parameter N integer 100"
  print "@curve eg probability of misclassifying a new input"
  print "@ready"
  fflush()
}

$1 == "set" { value[$2] = $3 }
$1 == "times" { count = $2; for (i = 1; i <= count; i++) time[i] = $(i + 2) }
$1 == "run" { srand($3); simulate(value["N"]); print "@done"; fflush() }

function normal() { return sqrt(-2 * log(1 - rand())) * cos(2 * atan2(0, -1) * rand()) }

# The student has the component R along the teacher, and P across it.
function simulate(N,    R, P, n, i, j, along, across, label, rest) {
  R = 0; P = 1; n = 0
  printf "@value eg"
  for (i = 1; i <= count; i++) {
    for (; n < time[i] * N; n++) {
      along = normal(); across = normal(); label = along > 0 ? 1 : -1
      if (label * (R * along + P * across) > 0) continue
      for (rest = j = 0; j < N - 2; j++) rest += normal() ^ 2
      R += label * along / N
      P = sqrt((P + label * across / N) ^ 2 + rest / N ^ 2)
    }
    printf " %.17g", atan2(P, R) / atan2(0, -1)
  }
  print ""
}
