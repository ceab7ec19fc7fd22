// What makes a point of the on-line model impossible, and where it has no theory.
#pragma once

#include "models/online/setup.hpp"

namespace etasweep::online {

/// See Model::check.
std::vector<Problem> check_point(const Request& request);

/// Why the moments of the fast variables have no exact solution here; empty if they have.
std::string exact_closure_obstacle(const Setup& setup);

/// Why this measure has no theory at this point; empty if it has.
std::string theory_obstacle(const Setup& setup, std::string_view measure);

/// The η² term lengthens a relu unit for ever, while its trained w shrinks to make up for it.
bool plateau_drifts(const Setup& setup);

/// See Model::notice.
std::string point_notice(const Request& request);

}  // namespace etasweep::online
