// x = mean_x + width·u, and y = mean_y + gain·u + blur·z, for independent standard normals u and z.
#include "models/activations/averages.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "models/activations/normal_rule.hpp"
#include "simd/functions.hpp"

namespace etasweep {
namespace {

double density_at(double distance, double width) {
  const double u = distance / width;
  return width == 0 ? 0 : std::numbers::inv_sqrtpi / std::numbers::sqrt2 * std::exp(-u * u / 2) / width;
}

/// h and h′, averaged over a normal blur about each of several means.
class Blurred {
 public:
  void compute(const Activation& h, std::span<const double> means, double blur) {
    values.assign(means.size(), 0);
    slopes.assign(means.size(), 0);
    if (blur == 0) return h.apply(means, values.data(), slopes.data());
    if (h.core == 0 && h.kinks.size() == 1) return of_two_lines(h.kinks[0], means, blur);
    h.is_polynomial ? rule_.fit_exactly(h.growth) : rule_.fit({{{&h, 0, blur}}}, inner_fineness);
    if (rule_.is_even) {
      for (std::size_t q = 0; q < rule_.size(); ++q) {
        evaluate(h, blur * rule_.nodes[q], 1, means);
        const double weight = rule_.weights[q];
        for (std::size_t j = 0; j < means.size(); ++j) values[j] += weight * at_[j];
        for (std::size_t j = 0; j < means.size(); ++j) slopes[j] += weight * rise_[j];
      }
      return;
    }
    for (std::size_t j = 0; j < means.size(); ++j) {
      rule_.fit({{{&h, means[j], blur}}}, inner_fineness);
      evaluate(h, means[j], blur, rule_.nodes);
      for (std::size_t q = 0; q < rule_.size(); ++q) {
        values[j] += rule_.weights[q] * at_[q];
        slopes[j] += rule_.weights[q] * rise_[q];
      }
      for (const Kink& kink : h.kinks) {
        if (kink.jump(0) != 0) slopes[j] += kink.jump(0) * density_at(kink.x - means[j], blur);
      }
    }
  }

  std::vector<double> values;
  std::vector<double> slopes;

 private:
  /// The inner integral has one factor, not four.
  static constexpr double inner_fineness = 0.9;

  /// For a function that is straight on either side of a kink at 0.
  void of_two_lines(const Kink& kink, std::span<const double> means, double blur) {
    std::ranges::transform(means, values.begin(), [blur](double mean) { return mean / blur; });
    simd::erf_sigmoid(values, values.data(), slopes.data());
    for (std::size_t j = 0; j < means.size(); ++j) {
      const double above = (1 + values[j]) / 2;
      const double density = slopes[j] / 2;
      values[j] = kink.left[0] + kink.left[1] * means[j] + kink.jump(0) * above +
                  kink.jump(1) * (means[j] * above + blur * density);
      slopes[j] = kink.left[1] + kink.jump(1) * above + kink.jump(0) * density / blur;
    }
  }

  void evaluate(const Activation& h, double shift, double scale, std::span<const double> places) {
    at_.resize(places.size());
    rise_.resize(places.size());
    for (std::size_t j = 0; j < places.size(); ++j) at_[j] = shift + scale * places[j];
    h.apply(at_, at_.data(), rise_.data());
  }

  NormalRule rule_;
  std::vector<double> at_;
  std::vector<double> rise_;
};

struct PairSpace {
  NormalRule rule;
  Blurred blurred;
  std::vector<double> x, y, slopes, curvatures;
};

}  // namespace

PairAverages pair_averages(const Activation& g, const Activation& h, const NormalPair& law) {
  if (!std::isfinite(law.mean_x + law.mean_y + law.variance_x + law.variance_y + law.covariance))
    return {not_a_number, not_a_number, not_a_number, not_a_number};
  const double width = std::sqrt(std::max(law.variance_x, 0.0));
  const double gain = width > 0 ? law.covariance / width : 0;
  const double left = law.variance_y - gain * gain;
  double blur = left > 4e-16 * law.variance_y ? std::sqrt(left) : 0;
  if (h.jumps(0)) blur = std::max(blur, 1e-9 * std::abs(gain));  // Its delta function needs a width.

  thread_local PairSpace space;
  auto& [rule, blurred, x, y, slopes, curvatures] = space;
  if (g.is_polynomial && h.is_polynomial) {
    rule.fit_exactly(g.growth + h.growth);
  } else {
    rule.fit({{{&g, law.mean_x, width}, {&h, law.mean_y, gain, blur}}});
  }
  const std::size_t count = rule.size();
  for (std::vector<double>* each : {&x, &y, &slopes, &curvatures}) each->resize(count);
  for (std::size_t j = 0; j < count; ++j) {
    x[j] = law.mean_x + width * rule.nodes[j];
    y[j] = law.mean_y + gain * rule.nodes[j];
  }
  for (const Kink& kink : g.kinks)
    y.push_back(law.mean_y + (width > 0 ? gain * (kink.x - law.mean_x) / width : 0));
  g.apply(x, x.data(), slopes.data(), curvatures.data());
  blurred.compute(h, y, blur);

  PairAverages sums;
  for (std::size_t j = 0; j < count; ++j) {
    const double weighted = rule.weights[j] * blurred.values[j];
    sums.value_value += x[j] * weighted;
    sums.slope_value += slopes[j] * weighted;
    sums.curvature_value += curvatures[j] * weighted;
    sums.slope_slope += slopes[j] * rule.weights[j] * blurred.slopes[j];
  }
  for (std::size_t k = 0; k < g.kinks.size(); ++k) {
    const Kink& kink = g.kinks[k];
    sums.curvature_value += kink.jump(1) * density_at(kink.x - law.mean_x, width) * blurred.values[count + k];
  }
  return sums;
}

}  // namespace etasweep
