// YAML's tags, such as !!float. The tree keeps none, so only those that change nothing can be read.
#pragma once

#include <string>
#include <string_view>

namespace etasweep::yaml {

/// Why a value with this tag, as the parser resolves it, cannot be read as if it had none; empty if it can.
std::string tag_fault(std::string_view tag);

}  // namespace etasweep::yaml
