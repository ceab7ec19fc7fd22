#include "models/log.hpp"

#include <fstream>
#include <mutex>

namespace etasweep {
namespace {

constexpr std::size_t most_logged_bytes = 100'000'000;  // A chatty model must not fill the archive's disk.

struct ModelLog {
  std::mutex mutex;
  std::string path;
  std::ofstream file;
  std::size_t bytes = 0;
};

ModelLog& model_log() {
  static auto* const log = new ModelLog;  // Never destroyed, since a model may print while the program ends.
  return *log;
}

}  // namespace

void direct_model_log(std::string path) {
  ModelLog& log = model_log();
  const std::lock_guard lock(log.mutex);
  log.path = std::move(path);
  log.file = std::ofstream();
}

void write_model_log(std::string_view lines) {
  ModelLog& log = model_log();
  const std::lock_guard lock(log.mutex);
  if (log.path.empty() || log.bytes > most_logged_bytes) return;
  if (!log.file.is_open()) log.file.open(log.path, std::ios::app);
  log.bytes += lines.size();
  log.file << lines << (log.bytes > most_logged_bytes ? "== the rest is left out\n" : "") << std::flush;
}

}  // namespace etasweep
