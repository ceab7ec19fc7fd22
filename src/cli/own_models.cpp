#include "cli/own_models.hpp"

#include "external/external_model.hpp"
#include "models/log.hpp"
#include "models/registry.hpp"
#include "store/archive_paths.hpp"

namespace etasweep::cli {

Models usable_models(StopToken stop) {
  return all_models().with_files(
      [stop](const std::string& path) -> const Model& { return external::load_model(path, stop); });
}

ModelLogFile::ModelLogFile(const std::string& archive)
    : path_(archive + ".log"), fingerprint_(file_fingerprint(path_)) {
  direct_model_log(path_);
}

std::string ModelLogFile::note() const {
  return file_fingerprint(path_) == fingerprint_ ? "" : "note: what the model printed is in " + path_ + "\n";
}

}  // namespace etasweep::cli
