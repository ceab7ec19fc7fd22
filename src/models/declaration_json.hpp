// A declaration as JSON: how archives and journals store one. A key that is missing has its default, and one
// that is unknown is ignored.
#pragma once

#include <string>
#include <string_view>

#include "models/declaration.hpp"

namespace etasweep {

/// Without the path, so that nothing that is stored can lead to code.
std::string declaration_to_json(const Declaration& declaration);

/// Throws IoError unless the text is a declaration whose parts fit together.
Declaration declaration_from_json(std::string_view text);

}  // namespace etasweep
