#include "models/batch/theory/theory.hpp"

#include <algorithm>
#include <cmath>

#include "models/batch/first_time.hpp"
#include "models/batch/theory/learning_curve.hpp"
#include "models/study.hpp"
#include "numerics/tracy_widom.hpp"

namespace etasweep::batch {
namespace {

// At finite size the top eigenvalue of B is about centre + scale TW1.
struct TopEigenvalueLaw {
  double centre;
  double scale;
};

// The large-N edge of a matrix with half a row and half a column fewer, which removes the error of order
// N^(-1/3) in the law for C = 1 (Ma 2012).
TopEigenvalueLaw top_eigenvalue_law(const Setup& setup) {
  const double columns = setup.N - 0.5;
  const Support support = support_of((setup.P - 0.5) / columns, setup.covariance);
  return {support.upper.xi * columns / setup.N, support.fluctuation * std::cbrt(columns) / setup.N};
}

// The mean over TW1 > -6, which leaves out 3e-6 of the law and keeps clear of the pole below -7.
double mean_critical_eta(const Setup& setup) {
  static const std::vector<QuadratureNode> law = [] {
    std::vector<QuadratureNode> nodes;
    for (const auto& [from, to] : {std::pair{-6, -4}, {-4, 0}, {0, 5}, {5, 16}}) {
      for (const auto [x, weight] : gauss_panel(from, to))
        nodes.push_back({x, weight * tracy_widom_density(x)});
    }
    return nodes;
  }();
  const auto [centre, scale] = top_eigenvalue_law(setup);
  if (centre + setup.descent.decay <= 7 * scale) return not_a_number;
  double mean = 0;
  for (const auto [x, weight] : law) mean += weight * setup.critical_eta(centre + scale * x);
  return mean / tracy_widom_survival(-6);
}

double probability_of_divergence(const Setup& setup) {
  if (std::isnan(setup.N)) return setup.top_margin < 0 ? 1 : 0;
  const auto [centre, scale] = top_eigenvalue_law(setup);
  return tracy_widom_survival(setup.descent.margin(centre) / (setup.descent.eta * scale));
}

// The law needs many eigenvalues near the edge, and a power law has only offset N of them.
void note_rough_edge(const Setup& setup, const std::string& column, Values& theory) {
  const double near_the_top = setup.N * (setup.covariance.isotropic() ? 1 : setup.covariance.offset);
  if (std::min(near_the_top, setup.P) < 20)
    theory.note("The Tracy-Widom law gives '" + column + "' only roughly at this small size.");
}

void critical_theory(const Setup& setup, Values& theory) {
  theory.of("eta_c")[0] = setup.critical_eta(setup.support.upper.xi);
  // Here the two edges converge equally fast.
  const double middle = (setup.support.upper.xi + setup.support.lower.xi) / 2;
  theory.of("eta_opt")[0] = setup.critical_eta(middle) / 2;
  if (std::isnan(setup.N)) return theory.note("There is no 'eta_c_finite' without an N.");
  const double finite = theory.of("eta_c_finite")[0] = mean_critical_eta(setup);
  if (std::isnan(finite))
    return theory.note("The training set is too small for the Tracy-Widom law to give 'eta_c_finite'.");
  note_rough_edge(setup, "eta_c_finite", theory);
}

void stability_theory(const Setup& setup, Values& theory) {
  theory.of("rate")[0] = 2 * slowest_log_root(setup) + 0.0;  // -0 + 0 is +0.
  theory.of("unstable")[0] = probability_of_divergence(setup);
  theory.of("eta_c")[0] = setup.critical_eta(setup.support.upper.xi);
  if (!std::isnan(setup.N)) note_rough_edge(setup, "unstable_theory", theory);
}

void curve_theory(const Setup& setup, const std::vector<double>& times, Values& theory, StopToken stop) {
  LearningCurve curve(setup, stop);
  const std::span<double> eg = theory.of("eg"), et = theory.of("et"), R = theory.of("R"), Q = theory.of("Q");
  for (std::size_t i = 0; i < times.size(); ++i) {
    const CurvePoint point = curve.at(times[i]);
    eg[i] = point.eg;
    et[i] = point.et;
    R[i] = point.R;
    Q[i] = point.Q;
    if (std::isnan(point.R))
      theory.note("Above the critical rate 'R' alternates in sign, so it has no limit.");
  }
  theory.of("eg_floor")[0] = curve.eg_floor();
}

void stopping_theory(const Setup& setup, Values& theory, StopToken stop) {
  LearningCurve curve(setup, stop);
  const auto first_time = [&](auto condition) {
    FirstTime search(0, setup.t_max, curve.ringing_time());
    while (!search.done()) search.probe(condition);
    return search.result();
  };
  const double t_early = first_time([&](double t) { return curve.rises_after(t); });
  theory.of("t_early")[0] = t_early;
  theory.of("eg_early")[0] = curve.at(std::min(t_early, setup.t_max)).eg;
  theory.of("t_train")[0] =
      first_time([&](double t) { return curve.excess_training_error(t) <= setup.epsilon; });
  if (std::isinf(t_early))
    theory.note("eg has not risen by t_max, so 't_early' is inf and 'eg_early' is eg at t_max.");
  if (std::isinf(theory.of("t_train")[0]))
    theory.note("Training has not ended by t_max, so 't_train' is inf.");
}

}  // namespace

void compute_theory(const Request& request, Values& theory, StopToken stop) {
  const Setup setup(request);
  switch (setup.measure) {
    case MeasureKind::curve:
      return curve_theory(setup, request.study.times, theory, stop);
    case MeasureKind::stability:
      return stability_theory(setup, theory);
    case MeasureKind::critical:
      return critical_theory(setup, theory);
    case MeasureKind::stopping:
      return stopping_theory(setup, theory, stop);
  }
}

}  // namespace etasweep::batch
