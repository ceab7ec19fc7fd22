#include "sweep/saved_state.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>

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

std::string_view bytes_of(const std::vector<double>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double)};
}

std::uint64_t checksum_of(Values& values, std::string_view state) {
  return hash64(to_bytes(hash64(bytes_of(values.data()))) + to_bytes(hash64(state))) ^ build_hash();
}

}  // namespace

// The file is one checksum of the rest and of the program, the values, and the simulation's own state. The
// values may be most of a worker's memory, so they are never copied.
void save_state(const std::string& path, Simulation& simulation, Values& values) {
  std::string state;
  Transfer::writing(state)(simulation);
  ::mkdir(path.substr(0, path.rfind('/')).c_str(), 0777);
  const std::string draft = path + ".draft";
  try {
    const File file(draft, O_WRONLY | O_CREAT | O_TRUNC);
    file.write(to_bytes(checksum_of(values, state)));
    file.write(bytes_of(values.data()));
    file.write(state);
    file.sync();
    rename_file(draft, path);
  } catch (const IoError&) {
    discard_file(draft);
    throw;
  }
}

bool restore_state(const std::string& path, Simulation& simulation, Values& values) {
  constexpr std::size_t at_once = 1 << 20;
  const std::size_t size = bytes_of(values.data()).size();
  try {
    const File file(path, O_RDONLY);
    const std::uint64_t start = sizeof(std::uint64_t);
    if (file.size() < start + size) return false;
    for (std::size_t done = 0; done < size; done += at_once) {
      const std::string bytes = file.read(start + done, std::min(at_once, size - done));
      std::memcpy(&values.data()[done / sizeof(double)], bytes.data(), bytes.size());
    }
    const std::string state = file.read(start + size, file.size() - start - size);
    if (from_bytes<std::uint64_t>(file.read(0, start)) == checksum_of(values, state)) {
      Transfer::reading(state)(simulation);
      return true;
    }
  } catch (const IoError&) {  // NOLINT(bugprone-empty-catch): another host may have removed or replaced it.
  }
  std::ranges::fill(values.data(), not_a_number);
  return false;
}

}  // namespace etasweep
