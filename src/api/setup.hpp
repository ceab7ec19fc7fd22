// From the installed interface's Setup to a study, by way of the job reader and all of its checks.
#pragma once

#include <cstdint>

#include "etasweep/etasweep.hpp"
#include "models/study.hpp"

namespace etasweep::api {

/// A study with one point. Throws std::invalid_argument.
Study study_of(const Setup& setup, std::uint64_t runs);

}  // namespace etasweep::api
