// The job reader. An input is a job file, and after each "\n#set " a setting. It must be refused as bad
// input, or give a valid study whose resolved job reads back the same.
#include "job/job.hpp"

#include <optional>

#include "models/registry.hpp"
#include "target.hpp"

namespace {

using namespace etasweep;

constexpr std::size_t few_points = 2000;

std::vector<std::string> settings_in(const std::string& text) {
  const std::string marker = "\n#set ";
  std::vector<std::string> settings;
  for (std::size_t at = 0; (at = text.find(marker, at)) != std::string::npos;) {
    at += marker.size();
    settings.push_back(text.substr(at, text.find('\n', at) - at));
  }
  return settings;
}

void check_values(const Study& study) {
  require(study.points.size() > 0, "a study has points");
  for (std::size_t column = 0; column < study.points.width(); ++column) {
    const Parameter& parameter = study.header.schema()[column];
    for (const double value : parameter.is_time ? study.header.times : study.points.levels(column)) {
      require(parameter.accepts(value) || (std::isnan(value) && !parameter.is_time),
              "values are within bounds");
    }
  }
}

void check_read_back(const Study& study) {
  const Study again = read_job_text(study.resolved_job, "again.yaml", all_models(), {}, few_points);
  require(again.header.name == study.header.name && again.header.seed == study.header.seed &&
              again.header.times == study.header.times && again.header.network == study.header.network &&
              again.runs == study.runs && again.engines == study.engines,
          "the resolved job gives the same study");
  for (std::size_t row = 0; row < study.points.size(); ++row) {
    require(study.points.compare(row, again.points, row) == 0, "the resolved job gives the same points");
  }
}

}  // namespace

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string text(data, data + size);
  std::optional<Study> study;
  try {
    study = read_job_text(text, "job.yaml", all_models(), settings_in(text), few_points);
  } catch (const InputError&) {
    return 0;
  }
  check_values(*study);
  check_read_back(*study);
  require(!describe_axes(*study).empty() || study->points.size() == 1, "a grid has axes to show");
  return 0;
}
