#include "formula/schedule.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "core/text.hpp"

namespace etasweep {

Schedule::Schedule(const Point& point, std::string time)
    : text_(point.text("schedule")), time_(std::move(time)) {
  if (text_ == "1") return;
  std::vector<std::string> names = {time_};
  values_ = {0};
  for (const Parameter& parameter : point.schema()) {
    if (!parameter.is_number() || std::isnan(point[parameter.name])) continue;
    names.push_back(parameter.name);
    values_.push_back(point[parameter.name]);
  }
  try {
    formula_.emplace(text_, names);
  } catch (const InputError& error) {
    throw InputError(fmt::format("the schedule '{}' cannot be used: {}", text_, error.what()));
  }
  constant_ = evaluate(0);
  if (!std::ranges::binary_search(formula_->names(), time_)) formula_.reset();
}

double Schedule::evaluate(double t) const {
  values_[0] = t;
  const double factor = formula_ ? (*formula_)(values_) : constant_;
  if (std::isfinite(factor)) return factor;
  throw InputError(
      fmt::format("the schedule '{0}' is {1} at {3} = {2}, but must be finite at every step from {3} = 0",
                  text_, format_number(factor), format_number(t), time_));
}

}  // namespace etasweep
