// The master's CPU time for one bundle and its report, when it is never idle.
//
//   mpirun -n 2 master_timer JOB BYTES JOURNAL
//
// Rank 0 is the real master, and appends to a real file. Rank 1 stands for many workers, which answer at once
// with BYTES of results.
#include <fcntl.h>
#include <fmt/core.h>

#include <ctime>

#include "job_workload.hpp"
#include "models/registry.hpp"
#include "mpi/messages.hpp"
#include "mpi/rank_workers.hpp"
#include "store/file.hpp"
#include "sweep/master.hpp"

namespace {

using namespace etasweep;

constexpr std::size_t pretended_workers = 64;

void answer_at_once(mpi::World& world, std::size_t bytes) {
  world.send(0, mpi::Tag::greeting, "elsewhere");
  while (true) {
    const std::optional<mpi::Message> message = world.poll();
    if (message && message->tag == mpi::Tag::dismissal) break;
    if (!message || message->tag != mpi::Tag::bundle) continue;
    const auto order = from_bytes<mpi::ForThread<Bundle>>(message->bytes);
    Report report{.frames = std::string(bytes, 'x')};
    for (const Task& task : order.content.tasks) {
      const std::uint32_t runs = task.end - task.begin;
      report.tasks.push_back(
          {.runs_done = runs, .run_seconds = static_cast<float>(runs), .theory_done = task.theory});
    }
    world.send(0, mpi::Tag::report,
               to_bytes(mpi::ForThread<Report>{order.round, order.thread, std::move(report)}));
  }
  world.send(0, mpi::Tag::farewell);
}

double seconds_per_report(mpi::World& world, const std::string& job, const std::string& journal_path) {
  mpi::RankWorkers ranks(world, pretended_workers, false);
  Workload workload = job_workload(job);
  ranks.brief({.studies = workload.headers()}, all_models());
  const File journal(journal_path, O_WRONLY | O_CREAT | O_TRUNC);
  double reports = 0;
  const MasterHooks hooks{.store = [&](std::string_view frames) {
    journal.write(frames);
    ++reports;
  }};
  const std::clock_t start = std::clock();
  run_sweep(workload, ranks, hooks, {});
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / reports;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) throw InputError("usage: mpirun -n 2 master_timer JOB BYTES JOURNAL");
  mpi::World world;
  if (world.rank() == 0) fmt::print("{}\n", seconds_per_report(world, argv[1], argv[3]));
  if (world.rank() == 1) answer_at_once(world, std::stoul(argv[2]));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
