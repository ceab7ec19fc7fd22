#include "models/online/theory/sigmoid_averages.hpp"

#include <algorithm>

#include "simd/functions.hpp"

namespace etasweep::online {
namespace {

/// Multiplies the law by one term of g′(z_i). Returns the term's average, and the normalised law in `pinned`.
double pin_field(const Fields& fields, std::size_t i, const Term& slope, Fields& pinned) {
  const Matrix& C = fields.covariance;
  const double precision = 1 / (C(i, i) + slope.smoothing);
  for (std::size_t a = 0; a < C.rows(); ++a) {
    const double regression = C(i, a) * precision;
    pinned.mean[a] = fields.mean[a] - regression * fields.mean[i];
    for (std::size_t b = 0; b <= a; ++b)
      pinned.covariance(a, b) = pinned.covariance(b, a) = C(a, b) - regression * C(i, b);
  }
  const double inverse_width = std::sqrt(precision);
  return slope.weight * inverse_width * normal_density(fields.mean[i] * inverse_width);
}

}  // namespace

SigmoidAverages::SigmoidAverages(const Setup& setup, StopToken stop)
    : setup_(setup),
      stop_(stop),
      once_pinned_(joint_fields(setup, setup.start)),
      twice_pinned_(once_pinned_) {
  const std::size_t count = setup.K + setup.M;
  for (std::size_t a = 0; a < count; ++a) {
    for (const Term& term : setup.form(a).value) components_.push_back({a, term.weight, term.smoothing});
  }
  for (std::size_t s = 0; s < components_.size(); ++s) {
    for (std::size_t t = 0; t <= s; ++t) {
      const Component& first = components_[s];
      const Component& second = components_[t];
      const int copies = first.field == second.field && s != t ? 2 : 1;
      pairs_.push_back({s, t, first.field * count + second.field, copies * first.weight * second.weight});
    }
  }
}

void SigmoidAverages::select(std::span<const std::array<std::size_t, 2>> entries) {
  if (all_pairs_.empty()) all_pairs_ = pairs_;
  const std::size_t count = setup_.K + setup_.M;
  std::vector<bool> is_selected(count * count);
  for (const auto [a, b] : entries) is_selected[a * count + b] = true;
  pairs_.clear();
  std::ranges::copy_if(all_pairs_, std::back_inserter(pairs_),
                       [&](const ComponentPair& pair) { return is_selected[pair.entry]; });
}

// The average with g″_i is the derivative by the mean of z_i of that with g′_i.
PairAverages SigmoidAverages::slopes(const Fields& fields, std::size_t i, std::size_t a) const {
  const Matrix& C = fields.covariance;
  PairAverages sums;
  for (const Term& slope : setup_.activation->slope) {
    const double precision = 1 / (C(i, i) + slope.smoothing);
    const double root_precision = std::sqrt(precision);
    const double density = slope.weight * root_precision * normal_density(fields.mean[i] * root_precision);
    const double regression = C(i, a) * precision;
    for (const Term& erf : setup_.form(a).value) {
      const double inverse_width = 1 / std::sqrt(C(a, a) - regression * C(i, a) + erf.smoothing);
      const double h = (fields.mean[a] - regression * fields.mean[i]) * inverse_width;
      const double with_value = density * erf.weight * sign_mean(h);
      const double with_slope = density * erf.weight * 2 * inverse_width * normal_density(h);
      sums.slope_value += with_value;
      sums.slope_slope += with_slope;
      sums.curvature_value -= fields.mean[i] * precision * with_value + regression * with_slope;
    }
  }
  return sums;
}

void SigmoidAverages::find_quartic(const Fields& fields, std::size_t i, std::size_t k, Matrix& quartic) {
  const Expansion& slope = setup_.activation->slope;
  for (const ComponentPair& pair : pairs_) quartic.values()[pair.entry] = 0;
  for (std::size_t s = 0; s < slope.size(); ++s) {
    const double first = pin_field(fields, i, slope[s], once_pinned_);
    for (std::size_t t = i == k ? s : 0; t < slope.size(); ++t) {
      stop_.poll();
      const double second = pin_field(once_pinned_, k, slope[t], twice_pinned_);
      add_correlations(twice_pinned_, (i == k && s != t ? 2 : 1) * first * second, quartic.values());
    }
  }
}

void SigmoidAverages::add_correlations(const Fields& fields, double weight, std::span<double> sums) {
  bool centred = true;
  for (Component& erf : components_) {
    erf.inverse_width = 1 / std::sqrt(fields.covariance(erf.field, erf.field) + erf.smoothing);
    erf.h = fields.mean[erf.field] * erf.inverse_width;
    centred = centred && erf.h == 0;
  }
  cosines_.resize(pairs_.size());
  std::ranges::transform(pairs_, cosines_.begin(), [&](const ComponentPair& pair) {
    return fields.covariance.values()[pair.entry] * components_[pair.first].inverse_width *
           components_[pair.second].inverse_width;
  });
  if (centred) {
    weight *= 2 * std::numbers::inv_pi;
    simd::asin(cosines_, cosines_.data());
  } else {
    signs_.resize(pairs_.size());
    std::ranges::transform(pairs_, cosines_, signs_.begin(), [&](const ComponentPair& pair, double cosine) {
      return SignPair{components_[pair.first].h, components_[pair.second].h, cosine,
                      std::sqrt((1 - cosine) * (1 + cosine))};
    });
    sign_correlations(signs_, cosines_.data());
  }
  for (std::size_t j = 0; j < pairs_.size(); ++j)
    sums[pairs_[j].entry] += weight * pairs_[j].weight * cosines_[j];
}

}  // namespace etasweep::online
