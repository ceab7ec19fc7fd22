#include "driver/description.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/text.hpp"
#include "driver/adaptive_words.hpp"
#include "job/job.hpp"

namespace etasweep {

std::string earlier_times_note(const Plan& plan) {
  const std::vector<double>& times = plan.recipe.times;
  if (times == plan.job_times) return "";
  return fmt::format("  note: {} is also recorded at {} that its points had before, so up to {}\n",
                     plan.study.header.name, counted(times.size() - plan.job_times.size(), "time"),
                     format_number(times.back()));
}

std::string introduction(const Study& study) {
  const StudyHeader& header = study.header;
  std::string text = fmt::format("{}: {} {}, {}\n", header.name, header.declaration().name, header.measure,
                                 counted_units(study));
  text += describe_adaptation(study);
  for (const std::string& line : describe_axes(study)) text += "  " + line + "\n";
  std::set<std::string> notices;
  for (std::size_t row = 0; row < study.points.size(); ++row)
    notices.insert(header.model->notice(study.request(row)));
  notices.erase("");
  for (const std::string& notice : notices) text += "  note: " + notice + "\n";
  return text;
}

std::string reuse_line(const Workload& workload) {
  const auto [points, total] = workload.counts();
  const bool will_grow =
      points > total.points_reused &&
      std::ranges::any_of(workload.campaigns(), [](const auto& campaign) { return campaign != nullptr; });
  const bool reuses = total.points_reused + total.runs_reused > 0;
  return fmt::format("{}computing {} and {}{}",
                     reuses ? fmt::format("reusing {} and {}; ", counted(total.points_reused, "point"),
                                          counted(total.runs_reused, "run"))
                            : "",
                     counted(points - total.points_reused, "point"), counted(total.runs_missing, "run"),
                     will_grow ? " to begin with," : "");
}

}  // namespace etasweep
