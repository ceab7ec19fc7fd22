// Vectors and matrices that differ from point to point: a case's own, and those with formulas. They travel as
// the text of one parameter, such as {"T": [[1, "rho"], ["rho", 1]]}, and are worked out where they are used.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "models/model.hpp"

namespace etasweep {

inline constexpr const char* network_text_name = "case_network";

/// An array as a job wrote it.
struct WrittenArray {
  NetworkArray array;
  std::vector<std::string> formulas;  ///< For each entry; empty where `array` has a number.
};

/// The same for the same arrays in any order.
std::string network_text(const std::vector<WrittenArray>& arrays);

/// Null if the point has no array of its own for the parameter.
std::shared_ptr<const NetworkArray> own_array(const Point& point, std::string_view parameter);

}  // namespace etasweep
