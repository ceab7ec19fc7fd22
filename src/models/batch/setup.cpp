#include "models/batch/setup.hpp"

#include <algorithm>
#include <cmath>

#include "models/study.hpp"

namespace etasweep::batch {

MeasureKind measure_of(const Request& request) {
  const std::string& name = request.study.measure;
  if (name == "curve") return MeasureKind::curve;
  if (name == "stability") return MeasureKind::stability;
  return name == "critical" ? MeasureKind::critical : MeasureKind::stopping;
}

Covariance covariance_of(const Point& point) {
  return {point["spectrum_exponent"], point["spectrum_offset"]};
}

Setup::Setup(const Request& request) {
  const Point& point = request.point;
  measure = measure_of(request);
  alpha = point["alpha"];
  N = point["N"];
  P = example_count(alpha, N);
  teacher = {static_cast<TeacherKind>(point["teacher"]), point["gain"]};
  noise = point["noise"];
  binary_inputs = point.choice("inputs") == "binary";
  covariance = covariance_of(point);
  support = support_of(alpha, covariance);
  epsilon = point["epsilon"];
  t_max = point["t_max"];

  const double eta = point["eta"];
  const bool relative = point.choice("scaling") == "relative";
  eta_unit = relative ? support.upper.xi : 1;
  descent = {.eta = eta / eta_unit, .decay = point["weight_decay"], .momentum = point["momentum"]};

  // An error in the margin is multiplied by t, and the paper's own rate lies exactly on the threshold.
  const long double root = std::sqrt(static_cast<long double>(alpha));
  const long double top = covariance.isotropic() ? (1 + root) * (1 + root) : support.upper.xi;
  const long double limit = 2 * (1 + static_cast<long double>(descent.momentum));
  top_margin = static_cast<double>(relative ? limit - eta - descent.eta * descent.decay
                                            : limit - eta * (top + descent.decay));
}

}  // namespace etasweep::batch
