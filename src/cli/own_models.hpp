// What the commands do for users' own models.
#pragma once

#include <string>

#include "models/models.hpp"

namespace etasweep::cli {

/// The built-in models, and those in files. Loading one throws Stopped once `stop` is set.
Models usable_models(StopToken stop = {});

/// From its construction on, what models print goes to a log beside the archive.
class ModelLogFile {
 public:
  explicit ModelLogFile(const std::string& archive);

  /// A line that points to the log, if that has grown; else empty.
  std::string note() const;

 private:
  std::string path_;
  std::string fingerprint_;
};

}  // namespace etasweep::cli
