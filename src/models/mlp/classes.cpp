#include "models/mlp/classes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "core/text.hpp"
#include "models/training/data_set.hpp"
#include "models/training/shared_memo.hpp"

namespace etasweep::mlp {
namespace {

Classes classes_in_files(const Point& point) {
  const auto data = training::load_data_set(point, "data");
  const auto test = training::load_data_set(point, "test_data");
  const std::span<const double> labels = data->examples.labels;
  const auto broken = std::ranges::find_if(labels, [](double label) { return label != std::floor(label); });
  if (broken != labels.end()) {
    throw InputError(fmt::format(
        "example {} of {} has the label {}, but cross_entropy needs a whole number for each class; "
        "name the column of the classes as target, or use loss: squared",
        broken - labels.begin() + 1, point.text("data"), format_number(*broken)));
  }
  const std::set<double> distinct(labels.begin(), labels.end());
  if (distinct.size() < 2) {
    throw InputError(
        fmt::format("every example of {} has the label {}, but cross_entropy needs two classes; "
                    "name the column of the classes as target",
                    point.text("data"), format_number(labels[0])));
  }
  for (std::size_t i = 0; test && i < test->examples.labels.size(); ++i) {
    if (distinct.contains(test->examples.labels[i])) continue;
    throw InputError(
        fmt::format("example {} of {} has the label {}, which no example of {} has; leave it out", i + 1,
                    point.text("test_data"), format_number(test->examples.labels[i]), point.text("data")));
  }
  return {{distinct.begin(), std::prev(distinct.end())}};
}

}  // namespace

std::size_t Classes::of(double label) const {
  return std::ranges::lower_bound(borders, label) - borders.begin();
}

std::shared_ptr<const Classes> classes_of(const Point& point) {
  static const auto signs = std::make_shared<const Classes>(Classes{{0.0}});
  if (std::isnan(point["data"])) return signs;
  static training::SharedMemo<std::string, Classes, 256> known;
  return known.get(to_bytes(std::array{point["data"], point["test_data"], point["target"]}),
                   [&] { return classes_in_files(point); });
}

}  // namespace etasweep::mlp
