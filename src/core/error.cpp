#include "core/error.hpp"

#include <cerrno>
#include <system_error>

#include "core/text.hpp"

namespace etasweep {

InputError::InputError(const std::vector<std::string>& problems) : std::runtime_error(join(problems, "\n")) {}

void throw_system_error(const std::string& action) {
  throw IoError(action + ": " + std::generic_category().message(errno));
}

}  // namespace etasweep
