// --set KEY=VALUE.
#pragma once

#include <string>
#include <vector>

#include "job/tree.hpp"
#include "models/models.hpp"

namespace etasweep::job {

/// Edits the trees of jobs before they are read. A setting holds for the whole job: it replaces its key in
/// `params`, `network` and every case. The value null removes the key.
class Settings {
 public:
  /// The trees that `apply` edits refer to this object for their places.
  Settings(const std::vector<std::string>& texts, Problems& problems);
  Settings(const Settings&) = delete;
  Settings& operator=(const Settings&) = delete;

  /// A parameter goes to the jobs whose model and measure use it. If there are none it goes to all, whose
  /// readers then say why it does not fit.
  void apply(std::vector<Node>& roots, const Models& models) const;

 private:
  struct Setting {
    std::string section;  ///< "vars", "params" or "network"; empty for a top-level key.
    Node entry;
  };

  std::vector<std::string> labels_;
  std::vector<Setting> settings_;
};

}  // namespace etasweep::job
