#include "sweep/saved_state.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include "store/file.hpp"
#include "store/records.hpp"

namespace etasweep {
namespace {

std::uint64_t build_hash() {
  static const std::uint64_t hash = [] {
    const File program("/proc/self/exe", O_RDONLY);
    return hash64(program.read(0, program.size()));
  }();
  return hash;
}

}  // namespace

// The file is the state, and then one checksum of it and of the program.
void save_state(const std::string& path, Simulation& simulation, Values& values) {
  std::string bytes;
  Transfer::writing(bytes)(values.data(), simulation);
  append_bytes(bytes, hash64(bytes) ^ build_hash());
  ::mkdir(path.substr(0, path.rfind('/')).c_str(), 0777);
  const std::string draft = path + ".draft";
  try {
    const File file(draft, O_WRONLY | O_CREAT | O_TRUNC);
    file.write(bytes);
    file.sync();
    rename_file(draft, path);
  } catch (const IoError&) {
    discard_file(draft);
    throw;
  }
}

bool restore_state(const std::string& path, Simulation& simulation, Values& values) {
  std::string bytes;
  try {
    const File file(path, O_RDONLY);
    bytes = file.read(0, file.size());
  } catch (const IoError&) {
    return false;  // Another host may have removed or replaced it.
  }
  if (bytes.size() < sizeof(std::uint64_t)) return false;
  const std::string_view state = std::string_view(bytes).substr(0, bytes.size() - sizeof(std::uint64_t));
  if (from_bytes<std::uint64_t>(bytes.substr(state.size())) != (hash64(state) ^ build_hash())) return false;
  Transfer::reading(state)(values.data(), simulation);
  return true;
}

}  // namespace etasweep
