// What is wrong with a combination of the shared parameters.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "models/study.hpp"
#include "models/training/data_set.hpp"
#include "models/training/parameters.hpp"
#include "models/training/schedule.hpp"

namespace etasweep::training {
namespace {

using Problems = std::vector<Problem>;

bool is_given(const Request& request, const std::string& name) {
  return !request.point.at_default(find_parameter(request.point.schema(), name)) ||
         request.network_array(name);
}

void check_vectors(const Request& request, const GaussianLaw& law, Problems& problems) {
  for (const std::string name : {"spectrum", "teacher_weights"}) {
    if (!std::isnan(request.point[name]))
      problems.push_back({name, name + " has a number for each input; give it as a list under network"});
    const auto vector = request.network_array(name);
    if (vector && static_cast<double>(vector->values.size()) != law.N) {
      problems.push_back({name, fmt::format("{} has {}, but there are {} inputs; give one for each", name,
                                            counted(vector->values.size(), "number"), format_number(law.N))});
    }
  }
  if (law.spectrum && !std::ranges::any_of(law.spectrum->values, [](double value) { return value > 0; }))
    problems.push_back({"spectrum", "spectrum has only zeros; give some input a variance above 0"});
}

void check_gaussian(const Request& request, Problems& problems) {
  const GaussianLaw law(request);
  if (std::isnan(law.N)) {
    problems.push_back({"params", "there are no examples; give N for Gaussian ones, or a file as data"});
    return;
  }
  for (const std::string name : {"test_data", "target"}) {
    if (is_given(request, name))
      problems.push_back({name, name + " goes with a file; give data too, or leave it out"});
  }
  check_vectors(request, law, problems);
}

void check_test_file(const Point& point, Problems& problems) {
  const auto training = table_of(point, "data"), test = table_of(point, "test_data");
  const std::string &here = point.text("test_data"), &there = point.text("data");
  if (test->columns != training->columns) {
    problems.push_back({"test_data", fmt::format("{} has {} columns, but {} has {}; give both the same", here,
                                                 test->columns, there, training->columns)});
  } else if (!test->names.empty() && !training->names.empty() && test->names != training->names) {
    const auto [ours, theirs] = std::ranges::mismatch(test->names, training->names);
    problems.push_back(
        {"test_data", fmt::format("{} has the column '{}' where {} has '{}'; give both the same", here, *ours,
                                  there, *theirs)});
  }
}

void check_file(const Request& request, Problems& problems) {
  for (const std::string name :
       {"N", "alpha", "spectrum_exponent", "teacher_exponent", "noise", "spectrum", "teacher_weights"}) {
    if (is_given(request, name)) {
      problems.push_back(
          {name,
           name + " describes Gaussian examples, but data gives those of a file; leave one of them out"});
    }
  }
  try {
    label_column(request.point);
    if (is_given(request, "test_data")) check_test_file(request.point, problems);
  } catch (const InputError& error) {
    problems.push_back({is_given(request, "target") ? "target" : "data", error.what()});
  }
}

void check_schedule(const Request& request, Problems& problems) {
  try {
    const Schedule schedule(request.point);
    for (const double t : request.study.times) schedule(std::max(t - 1, 0.0));
  } catch (const InputError& error) {
    problems.push_back({"schedule", error.what()});
  }
}

}  // namespace

std::string training_notice(const Request& request) {
  if (!is_given(request, "data") || is_given(request, "target")) return {};
  const auto table = table_of(request.point, "data");
  const auto is_a_label = [](const std::string& name) {
    constexpr std::string_view usual[] = {"class", "label", "target", "y"};
    return std::ranges::find(usual, to_lower(name)) != std::end(usual);
  };
  const auto found = std::ranges::find_if(table->names, is_a_label);
  if (found == table->names.end() || is_a_label(table->names.back())) return {};
  return fmt::format("the label in {} is its last column, '{}'; to use '{}', give that as target",
                     request.point.text("data"), table->names.back(), *found);
}

std::vector<Problem> check_training(const Request& request) {
  Problems problems;
  is_given(request, "data") ? check_file(request, problems) : check_gaussian(request, problems);
  check_schedule(request, problems);
  if (!problems.empty() || request.engine == Engine::none) return problems;
  const Training training(request);
  if (training.source != Source::fresh && std::max(training.batches.examples, training.batches.size) > 4e9) {
    problems.push_back({training.batches.size > 4e9 ? "batch_size" : "alpha",
                        "a run cannot reuse more than 4e9 examples; take fewer, or set runs: 0"});
  }
  return problems;
}

}  // namespace etasweep::training
