// The example library's model as if it were built in: prints the CPU seconds of a sweep with each, by turns.
// Usage: built_in_twin LIBRARY N RUNS
#include <fmt/core.h>
#include <sys/resource.h>

#include <thread>

#include "../examples/models/phase_retrieval.cpp"  // NOLINT(bugprone-suspicious-include)
#include "external/external_model.hpp"
#include "external/library_host.hpp"
#include "external/model_file.hpp"
#include "job/job.hpp"
#include "random/streams.hpp"
#include "sweep/runner.hpp"

namespace {

using namespace etasweep;

/// The same class on the same streams, with no process, protocol or table of results between it and the
/// runner.
class TwinSimulation final : public Simulation {
 public:
  TwinSimulation(const Request& request, std::uint32_t run)
      : eta_(request.point["eta"]),
        size_(request.point["N"]),
        streams_{RunStream(request.study.stream_key(request.point), run, Purpose::inputs),
                 RunStream(request.study.stream_key(request.point), run, Purpose::start)},
        host_{.context = this,
              .times = request.study.times.data(),
              .time_count = request.study.times.size(),
              .number = [](void* it, const char* name) -> const double* {
                return *name == 'N' ? &of(it).size_ : &of(it).eta_;
              },
              .result =
                  [](void* it, const char* name, std::size_t* count) {
                    const std::span<double> values = of(it).values_->of(name);
                    *count = values.size();
                    return values.data();
                  },
              .normals =
                  [](void* it, std::uint32_t stream, double* out, std::size_t count) {
                    of(it).streams_[stream].normals({out, count});
                  }} {}

  bool advance(Values& runs) override {
    values_ = &runs;
    return training_.advance(run_);
  }
  void transfer(Transfer& /*io*/) override {}

 private:
  static TwinSimulation& of(void* context) { return *static_cast<TwinSimulation*>(context); }

  double eta_;
  double size_;
  std::array<RunStream, 2> streams_;
  Values* values_ = nullptr;
  etasweep_host host_;
  Run run_{host_};
  phase_retrieval::Training training_{run_};
};

class Twin final : public Model {
 public:
  explicit Twin(const Model& library) : library_(library) {}
  const Declaration& declaration() const override { return library_.declaration(); }
  std::vector<Problem> check(const Request& /*request*/) const override { return {}; }
  Cost cost(const Request& /*request*/) const override { return {}; }
  void theory(const Request& /*request*/, Values& /*theory*/, StopToken /*stop*/) const override {}
  std::unique_ptr<Simulation> simulate(const Request& request, std::uint32_t run,
                                       std::uint32_t /*count*/) const override {
    return std::make_unique<TwinSimulation>(request, run);
  }

 private:
  const Model& library_;
};

double cpu_seconds() {
  double total = 0;
  for (const int who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    rusage usage{};
    ::getrusage(who, &usage);
    for (const timeval& time : {usage.ru_utime, usage.ru_stime}) total += time.tv_sec + 1e-6 * time.tv_usec;
  }
  return total;
}

/// On a thread of its own, whose end also ends the library's process, so that its time and its start count.
double seconds_for(const Study& study, const Model& model) {
  PortableHeader header = PortableHeader::of(study.header);
  header.header.model = &model;
  const Runner runner({.studies = {header}}, {});
  const Task task{.end = study.runs[0], .engine = Engine::direct, .values = study.points.row(0)};
  const double before = cpu_seconds();
  std::thread([&] {
    const Report report = runner.run({.tasks = {task}, .budget_seconds = infinity}, {});
    require(report.tasks.at(0).runs_done == task.end, "the runs succeed");
  }).join();
  return (cpu_seconds() - before) / task.end;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc == 3 && argv[1] == std::string(external::serve_word)) {
    external::serve_library(argv[2]);
    return 0;
  }
  require(argc == 4, "three arguments");
  const Models models = Models().with_files(
      [](const std::string& path) -> const Model& { return external::load_model(path, {}); });
  const Study study =
      read_job_text(fmt::format("{{model: {}, runs: {}, params: {{eta: 0.05, N: {}, t: [1, 3, 10]}}}}",
                                argv[1], argv[3], argv[2]),
                    "bench.yaml", models);
  const Twin twin(*study.header.model);
  for (int turn = 0; turn < 7; ++turn) {
    const double built_in = seconds_for(study, twin);
    fmt::print("{} {}\n", seconds_for(study, *study.header.model), built_in);
  }
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
