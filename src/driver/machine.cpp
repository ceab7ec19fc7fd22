#include "driver/machine.hpp"

#include <malloc.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <thread>
#include <vector>

#include "core/parameter.hpp"
#include "core/text.hpp"
#include "mpi/launcher.hpp"

namespace etasweep {
namespace {

// The words of a file's first line as numbers; one that is missing or "max" is infinite.
std::vector<double> numbers_in(const std::string& path) {
  std::string line;
  std::getline(std::ifstream(path), line);
  std::vector<double> numbers;
  for (const std::string& word : split(line, ' ')) numbers.push_back(parse_number(word).value_or(infinity));
  numbers.resize(2, infinity);
  return numbers;
}

// The folders of our control group and its ancestors, for version 2 and for version 1's `controller`.
std::vector<std::string> control_groups(const std::string& controller) {
  std::vector<std::string> folders;
  std::ifstream lines("/proc/self/cgroup");
  for (std::string line; std::getline(lines, line);) {
    const std::size_t path_at = line.find(":/");
    const bool unified = line.starts_with("0::");
    if (path_at == std::string::npos || (!unified && line.find(":" + controller + ":") > path_at)) continue;
    folders.push_back(unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/" + controller);
    for (const std::string& name : split(line.substr(path_at + 1), '/'))
      folders.push_back(folders.back() + "/" + name);
  }
  return folders;
}

}  // namespace

std::size_t usable_cores() {
  cpu_set_t allowed;
  double cores = ::sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                       : std::thread::hardware_concurrency();
  for (const std::string& folder : control_groups("cpu")) {
    const std::vector<double> quota = numbers_in(folder + "/cpu.max");
    if (std::isfinite(quota[0]) && quota[1] > 0) cores = std::min(cores, std::ceil(quota[0] / quota[1]));
  }
  return static_cast<std::size_t>(std::max(cores, 1.0));
}

double usable_memory_bytes() {
  constexpr double share = 0.9;
  double bytes =
      share * static_cast<double>(::sysconf(_SC_PHYS_PAGES)) * static_cast<double>(::sysconf(_SC_PAGESIZE));
  for (const std::string& folder : control_groups("memory")) {
    bytes = std::min(
        {bytes, numbers_in(folder + "/memory.max")[0], numbers_in(folder + "/memory.limit_in_bytes")[0]});
  }
  if (const long megabytes = mpi::environment_number("SLURM_MEM_PER_NODE").value_or(0); megabytes > 0) {
    bytes = std::min(bytes, static_cast<double>(megabytes) * 0x1p20);
  }
  return bytes;
}

AddressSpace address_space() {
  static const AddressSpace space = [] {
    rlimit limit{};
    if (::getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return AddressSpace{infinity};
    // Each thread's own heap would take 64 MB of the space, however little it held.
    constexpr double ample_bytes = 16e9;
    if (static_cast<double>(limit.rlim_cur) < ample_bytes) ::mallopt(M_ARENA_MAX, 1);
    const std::vector<double> pages = numbers_in("/proc/self/statm");
    const double unused = std::isfinite(pages[0]) ? pages[0] - pages[1] : 0;
    return AddressSpace{static_cast<double>(limit.rlim_cur),
                        unused * static_cast<double>(::sysconf(_SC_PAGESIZE))};
  }();
  return space;
}

}  // namespace etasweep
