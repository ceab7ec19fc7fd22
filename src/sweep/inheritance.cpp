#include "sweep/inheritance.hpp"

#include <map>

namespace etasweep {
namespace {

// Two masters may number one point differently.
std::string point_of(const Task& task) {
  return to_bytes(task.plan) + to_bytes(task.engine) + to_bytes(task.values);
}

bool lies_within(const Task& task, const CostedSpan& span) {
  if (task.begin < span.begin || task.end > span.end) return false;
  if (task.begin == task.end) return span.theory_seconds > 0;
  return !task.ends_ensemble || (span.ends_ensemble && task.end == span.end);
}

}  // namespace

std::size_t adopt_inherited_tasks(Workers& workers, const Workload& workload, Scheduler& scheduler) {
  const std::vector<Task> tasks = workers.inherited_tasks();
  if (tasks.empty()) return 0;
  std::multimap<std::tuple<std::string, std::uint32_t, std::uint32_t>, std::size_t> unplaced;
  for (std::size_t i = 0; i < tasks.size(); ++i)
    unplaced.emplace(std::tuple(point_of(tasks[i]), tasks[i].begin, tasks[i].end), i);

  scheduler.reserve([&](const CostedSpan& span) -> std::optional<Scheduler::Begun> {
    Task wanted{.plan = span.plan, .point = span.point};
    workload.fill_in(wanted);
    const std::string point = point_of(wanted);
    for (auto entry = unplaced.lower_bound({point, span.begin, 0});
         entry != unplaced.end() && std::get<0>(entry->first) == point; ++entry) {
      const std::size_t index = entry->second;
      const Task& task = tasks[index];
      if (!lies_within(task, span)) continue;
      unplaced.erase(entry);
      return Scheduler::Begun{workers.adopt(index, span.point), task.begin, task.end, task.theory};
    }
    return std::nullopt;
  });
  return tasks.size() - unplaced.size();
}

}  // namespace etasweep
