// The parts of the YAML reader that every reader of a job uses.
#pragma once

#include "yaml/document.hpp"
#include "yaml/keys.hpp"

namespace etasweep::job {

using yaml::contains;
using yaml::Document;
using yaml::excerpt;
using yaml::format_count;
using yaml::hint_or_list;
using yaml::Names;
using yaml::Node;
using yaml::Place;
using yaml::Problems;

}  // namespace etasweep::job
