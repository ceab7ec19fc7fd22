// The models that jobs may name.
#pragma once

#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "models/model.hpp"

namespace etasweep {

class Models {
 public:
  /// Gives the model in the file at an absolute path, which lives as long as the process.
  using Loader = std::function<const Model&(const std::string& path)>;

  Models(std::initializer_list<const Model*> built_in = {}) : built_in_(built_in) {}

  /// The same, and users' own too.
  Models with_files(Loader loader) const;

  const std::vector<const Model*>& built_in() const { return built_in_; }
  std::vector<std::string> names() const;

  /// The built-in model of that name, in any case; else null.
  const Model* find(std::string_view name) const;

  /// Runs the file's code, so the path must come from a job and never from an archive. Throws InputError.
  const Model& load(const std::string& path) const;

 private:
  std::vector<const Model*> built_in_;
  Loader loader_;
};

}  // namespace etasweep
