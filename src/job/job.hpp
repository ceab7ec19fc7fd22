// Job files to validated studies.
#pragma once

#include <string>
#include <vector>

#include "job/limits.hpp"
#include "models/models.hpp"
#include "models/study.hpp"

namespace etasweep {

/// One study for each file. `settings` are the KEY=VALUE texts of --set. A lower `max_points` is that of
/// the memory.
/// Throws InputError with all problems at once, each as "file:line:column: what is wrong; the remedy".
std::vector<Study> read_jobs(const std::vector<std::string>& files, const Models& models,
                             const std::vector<std::string>& settings = {},
                             std::size_t max_points = job::max_points);

/// The same for a job in memory, such as a study's resolved_job. `source` stands for the file's name.
Study read_job_text(const std::string& text, const std::string& source, const Models& models,
                    const std::vector<std::string>& settings = {}, std::size_t max_points = job::max_points);

/// Short lines that show the axes as they were read, such as "N: 50, 200", and then the fixed values.
std::vector<std::string> describe_axes(const Study& study);

/// What a job may give for a parameter: "a finite number above 0; default 1; only for measure curve".
std::string describe_values(const Parameter& parameter);

}  // namespace etasweep
