// From a random start, runs learn permuted and mirrored copies of the teacher, whose plain mean is no
// student.
#pragma once

#include "models/online/setup.hpp"

namespace etasweep::online {

/// The same network with its units reordered, so that unit n belongs to teacher unit n for n < min(K, M) and
/// the sum of the cosines of these pairs is greatest. Spare units follow in their old order.
///
/// Where w is trained and the activation is odd, a unit may also be mirrored (J, w and bias negated), and is
/// if it points away from its teacher unit; for a spare unit that is the one it is most nearly parallel to.
/// So may a unit with an even activation, whose w stays.
OrderParameters match_units(const Setup& setup, const OrderParameters& state);

/// The old number of each unit in that new order.
std::vector<std::size_t> matched_order(const Setup& setup, const OrderParameters& state);

/// A column for each row, no two the same, with the greatest sum of finite `scores`. Needs rows ≤ columns.
std::vector<std::size_t> best_assignment(const Matrix& scores);

/// How far the student's units have divided the teacher's among them: 0 on a symmetric plateau, and 1 at the
/// teacher. Take the cosines of student and teacher units, signed by w_i v_n for an odd activation, and
/// subtract the means of their rows and columns. This is the largest entry left, over that for the teacher
/// with itself.
double specialisation(const Setup& setup, const OrderParameters& state);

}  // namespace etasweep::online
