// The JSON Schema of job files, which follows from the models' declarations.
#pragma once

#include <string>

#include "models/models.hpp"

namespace etasweep {

/// Draft 7. It describes the usual spellings and each value on its own; the reader takes more spellings, and
/// also checks values against each other.
std::string job_schema(const Models& models);

}  // namespace etasweep
