// The top-level keys of a job: all but its parameters.
#pragma once

#include <optional>

#include "job/tree.hpp"
#include "models/models.hpp"
#include "models/study.hpp"

namespace etasweep::job {

/// The `runs` and `engine` of a job or of one of its cases.
struct Sampling {
  std::uint32_t runs = 0;
  std::optional<Engine> engine;  ///< Empty for auto.
};

/// `inherited`, with the map's own `runs` and `engine` put over it.
Sampling read_sampling(const Node& map, Sampling inherited, const Declaration& model, Problems& problems);

/// Fills in all but the network and the times. The model stays null, or the measure empty, if it is at fault.
StudyHeader read_header(Node& root, const Models& models, Problems& problems);

}  // namespace etasweep::job
