// What makes a point of the on-line model impossible.
#pragma once

#include "models/online/setup.hpp"

namespace etasweep::online {

/// See Model::check.
std::vector<Problem> check_point(const Request& request);

/// Whether the measure perturbs a fixed point.
inline bool is_linearised(std::string_view measure) {
  return measure == "stability" || measure == "critical";
}

/// Whether real vectors have the overlaps of the start.
bool start_is_semidefinite(const Setup& setup);

}  // namespace etasweep::online
