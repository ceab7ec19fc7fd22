#include "driver/machine.hpp"

#include <fmt/core.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <thread>

#include "core/text.hpp"
#include "mpi/launcher.hpp"
#include "sweep/workload.hpp"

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
  double bytes =
      static_cast<double>(::sysconf(_SC_PHYS_PAGES)) * static_cast<double>(::sysconf(_SC_PAGESIZE));
  if (rlimit limit{}; ::getrlimit(RLIMIT_AS, &limit) == 0)
    bytes = std::min(bytes, static_cast<double>(limit.rlim_cur));
  for (const std::string& folder : control_groups("memory")) {
    bytes = std::min(
        {bytes, numbers_in(folder + "/memory.max")[0], numbers_in(folder + "/memory.limit_in_bytes")[0]});
  }
  if (const long megabytes = mpi::environment_number("SLURM_MEM_PER_NODE").value_or(0); megabytes > 0) {
    bytes = std::min(bytes, static_cast<double>(megabytes) * 0x1p20);
  }
  return bytes;
}

MemoryNeed MemoryNeed::of(const std::vector<Study>& studies) {
  MemoryNeed need;
  for (const Study& study : studies) {
    for (std::size_t row = 0; row < study.points.size(); ++row) {
      const double bytes = task_memory_bytes(study.request(row), study.runs[row]);
      if (bytes > need.bytes) need = {bytes, &study, row};
    }
  }
  return need;
}

std::size_t MemoryNeed::workers_that_fit() const {
  constexpr double share = 0.9;  // The rest is for the system and the master.
  return static_cast<std::size_t>(share * usable_memory_bytes() / std::max(bytes, 1.0));
}

void MemoryNeed::require_room_for(std::size_t workers) const {
  const std::size_t fit = workers_that_fit();
  if (workers <= fit) return;
  const Request request = study->request(row);
  std::vector<std::string> hints;
  const NamedEngine& preferred = request.study.declaration().engines.front();
  if (request.engine != Engine::none && request.engine != preferred.engine &&
      request.study.model->obstacle(preferred.engine, request.point).empty()) {
    hints.push_back(fmt::format("use engine: {}, which is exact here", preferred.name));
  }
  if (fit > 0) hints.push_back(fmt::format("run at most {} on a host", counted(fit, "worker")));
  if (request.study.keeps("runs")) hints.emplace_back("leave runs out of keep");
  hints.emplace_back("choose a smaller point or fewer times");
  throw InputError(fmt::format("{}: the point {} needs {} of memory{}, but the limit here is {}; {}",
                               study->source, request.point.identity(), format_bytes(bytes),
                               workers > 1 ? fmt::format(" for each of {} workers", workers) : "",
                               format_bytes(usable_memory_bytes()), join(hints, ", or ")));
}

}  // namespace etasweep
