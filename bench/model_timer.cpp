// Times the theory or the runs of one point of any model on one core, as a worker does them.
//
//     model_timer theory|runs SECONDS < job.yaml
//
// It prints the CPU seconds for one theory or one run, and the values computed, as JSON that Python reads.
// With 0 for SECONDS, a theory is computed just once.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <iostream>
#include <iterator>

#include "core/statistics.hpp"
#include "core/text.hpp"
#include "job/job.hpp"
#include "models/registry.hpp"

namespace etasweep {
namespace {

// Under a limit on CPU time, the clock of the whole process moves only in ticks of milliseconds.
double cpu_seconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

// The median over five stretches of the time for one call of `work`. Reading the clock is a system call, so
// it is read ever more rarely.
template <class Work>
double seconds_each(double seconds, Work work) {
  constexpr std::size_t stretches = 5;
  const double begin = cpu_seconds();
  std::vector<double> times;
  do {
    const double start = cpu_seconds();
    std::size_t calls = 0;
    do {
      for (const std::size_t end = calls + calls / 4 + 1; calls < end; ++calls) work();
    } while (cpu_seconds() - start < seconds / stretches);
    times.push_back((cpu_seconds() - start) / static_cast<double>(calls));
  } while (times.size() < stretches && cpu_seconds() - begin < 3 * seconds);
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

std::string json_number(double value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "Infinity" : "-Infinity";
  return format_number(value);
}

template <class Cell>
std::string json_columns(const Layout& layout, Cell value_at) {
  std::vector<std::string> columns;
  for (const Slot& slot : layout.slots()) {
    std::vector<std::string> numbers(slot.size());
    for (std::size_t i = 0; i < slot.size(); ++i) numbers[i] = json_number(value_at(slot.offset + i));
    columns.push_back(fmt::format("\"{}\": [{}]", slot.quantity->name, join(numbers, ", ")));
  }
  return "{" + join(columns, ", ") + "}";
}

void time_theory(const Study& study, double seconds) {
  const Request request = study.request(0);
  const auto compute = [&] {
    Values values(study.header.theory_layout(request.point), 1);
    study.header.model->theory(request, values, {});
    return values;
  };
  const double start = cpu_seconds();
  Values values = compute();
  const double each = seconds == 0 ? cpu_seconds() - start : seconds_each(seconds, compute);
  fmt::print("{{\"seconds\": {}, \"estimate\": {}, \"notes\": \"{}\", \"values\": {}}}\n", each,
             study.header.model->cost(request).theory_seconds, join(values.notes(), " "),
             json_columns(values.layout(), [&](std::size_t cell) { return values.data()[cell]; }));
}

// Groups are full unless the job has fewer runs than that. Every group has new run numbers.
void time_runs(const Study& study, double seconds) {
  if (study.runs[0] == 0) throw InputError("the job has no runs to time");
  const Request request = study.request(0);
  const Model& model = *study.header.model;
  const Cost cost = model.cost(request);
  const std::uint32_t group = std::min(cost.group, study.runs[0]);
  const Layout layout = study.header.run_layout(request.point);
  RunTree tree;
  std::uint32_t done = 0;
  const double each = seconds_each(seconds, [&] {
    Values values(layout, group);
    const auto simulation = model.simulate(request, done, group);
    while (!simulation->advance(values)) {
    }
    for (std::uint32_t row = 0; row < group; ++row) tree.add_run(done++, values.row(row), false);
  });
  const Block all = tree.fold();
  fmt::print("{{\"seconds\": {}, \"estimate\": {}, \"runs\": {}, \"values\": {}, \"errors\": {}}}\n",
             each / group, cost.run_seconds, done,
             json_columns(layout, [&](std::size_t cell) { return all.mean_at(cell); }),
             json_columns(layout, [&](std::size_t cell) { return all.sem_at(cell); }));
}

void run_timer(const std::vector<std::string>& arguments) {
  const bool well_formed = arguments.size() == 2 && (arguments[0] == "theory" || arguments[0] == "runs");
  const double seconds = well_formed ? parse_number(arguments[1]).value_or(-1) : -1;
  if (!(seconds >= 0)) throw InputError("usage: model_timer theory|runs SECONDS < job.yaml");
  const Study study =
      read_job_text({std::istreambuf_iterator<char>(std::cin), {}}, "bench.yaml", all_models());
  if (study.points.size() != 1) throw InputError("the job must have exactly one point");
  (arguments[0] == "theory" ? time_theory : time_runs)(study, seconds);
}

}  // namespace
}  // namespace etasweep

int main(int argc, char** argv) {
  try {
    etasweep::run_timer({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
