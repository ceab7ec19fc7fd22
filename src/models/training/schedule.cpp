#include "models/training/schedule.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "core/text.hpp"

namespace etasweep::training {

Schedule::Schedule(const Point& point) : text_(point.text("schedule")) {
  if (text_ == "1") return;
  std::vector<std::string> names = {"t"};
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
  if (!std::ranges::binary_search(formula_->names(), "t")) formula_.reset();
}

double Schedule::evaluate(double t) const {
  values_[0] = t;
  const double factor = formula_ ? (*formula_)(values_) : constant_;
  if (std::isfinite(factor)) return factor;
  throw InputError(
      fmt::format("the schedule '{}' is {} at t = {}, but must be finite at every step from t = 0", text_,
                  format_number(factor), format_number(t)));
}

}  // namespace etasweep::training
