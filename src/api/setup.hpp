// From the installed interface's Setup to a study, by way of the job reader and all of its checks.
#pragma once

#include <cstdint>

#include "etasweep/etasweep.hpp"
#include "models/study.hpp"

namespace etasweep::api {

/// A study with one point. Throws std::invalid_argument.
Study study_of(const Setup& setup, std::uint64_t runs);

/// The study of a job in memory. Throws std::invalid_argument.
Study study_of_text(const std::string& job);

/// The axes of a quantity's values at one point.
std::vector<std::size_t> shape_of(const Slot& slot);

}  // namespace etasweep::api
