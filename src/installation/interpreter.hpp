// Finds a Python that has what a task needs.
#pragma once

#include <string>
#include <vector>

namespace etasweep {

/// ETASWEEP_PYTHON, or else the first usual interpreter that is recent enough and has the libraries.
/// Throws IoError, which says that `purpose` needs them, if there is none.
std::string find_python(const std::string& purpose, const std::vector<std::string>& libraries);

}  // namespace etasweep
