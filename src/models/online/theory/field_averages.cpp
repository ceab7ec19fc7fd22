// Sigmoids have formulas of their own, which are about thirty times as fast as gaussian_average: a factor g′
// is a smoothed delta function and so only conditions the law, after which at most two signs are left.
#include "models/online/theory/field_averages.hpp"

#include <algorithm>

#include "numerics/orthant.hpp"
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

void set_to_zero(Matrix& matrix) { std::fill(matrix.values().begin(), matrix.values().end(), 0); }

}  // namespace

FieldAverages::FieldAverages(const Setup& setup, StopToken stop)
    : value_value(setup.K, setup.K + setup.M),
      slope_value(value_value),
      slope_slope(value_value),
      curvature_value(value_value),
      K_(setup.K),
      all_sigmoid_(setup.form(0).is_sigmoid() && setup.form(setup.K).is_sigmoid()),
      stop_(stop),
      quartic_(setup.K + setup.M, setup.K + setup.M),
      once_pinned_(joint_fields(setup, setup.start)),
      twice_pinned_(once_pinned_) {
  for (std::size_t a = 0; a < setup.K + setup.M; ++a) {
    forms_.push_back(&setup.form(a));
    for (const Term& term : forms_[a]->value) components_.push_back({a, term.weight, term.smoothing});
  }
  for (std::size_t s = 0; all_sigmoid_ && s < components_.size(); ++s) {
    for (std::size_t t = 0; t <= s; ++t) {
      const Component& first = components_[s];
      const Component& second = components_[t];
      const int copies = first.field == second.field && s != t ? 2 : 1;
      pairs_.push_back(
          {s, t, first.field * forms_.size() + second.field, copies * first.weight * second.weight});
    }
  }
}

void FieldAverages::compute_values(const Fields& fields) {
  for (std::size_t i = 0; i < K_; ++i) {
    stop_.poll();
    for (std::size_t a = 0; a < forms_.size(); ++a) {
      value_value(i, a) =
          a < i ? value_value(a, i) : activation_correlation(fields, *forms_[i], i, *forms_[a], a);
    }
  }
}

void FieldAverages::compute_slopes(const Fields& fields) {
  set_to_zero(slope_value);
  set_to_zero(slope_slope);
  set_to_zero(curvature_value);
  const ActivationForm& g = *forms_[0];
  for (std::size_t i = 0; i < K_; ++i) {
    stop_.poll();
    if (all_sigmoid_) {
      for (const Term& slope : g.slope) add_sigmoid_slopes(fields, i, slope);
      continue;
    }
    for (std::size_t a = 0; a < forms_.size(); ++a) {
      slope_value(i, a) = average(fields, {{&g.slope, i}, {&forms_[a]->value, a}});
      slope_slope(i, a) = average(fields, {{&g.slope, i}, {&forms_[a]->slope, a}});
      curvature_value(i, a) = average(fields, {{&g.curvature, i}, {&forms_[a]->value, a}});
    }
  }
}

// The average with g″_i is the derivative by the mean of z_i of that with g′_i.
void FieldAverages::add_sigmoid_slopes(const Fields& fields, std::size_t i, const Term& slope) {
  const Matrix& C = fields.covariance;
  const double precision = 1 / (C(i, i) + slope.smoothing);
  const double root_precision = std::sqrt(precision);
  const double density = slope.weight * root_precision * normal_density(fields.mean[i] * root_precision);
  for (const Component& erf : components_) {
    const std::size_t a = erf.field;
    const double regression = C(i, a) * precision;
    const double inverse_width = 1 / std::sqrt(C(a, a) - regression * C(i, a) + erf.smoothing);
    const double h = (fields.mean[a] - regression * fields.mean[i]) * inverse_width;
    const double with_value = density * erf.weight * sign_mean(h);
    const double with_slope = density * erf.weight * 2 * inverse_width * normal_density(h);
    slope_value(i, a) += with_value;
    slope_slope(i, a) += with_slope;
    curvature_value(i, a) -= fields.mean[i] * precision * with_value + regression * with_slope;
  }
}

const Matrix& FieldAverages::quartic(const Fields& fields, std::size_t i, std::size_t k) {
  const Expansion& slope = forms_[0]->slope;
  if (!all_sigmoid_) {
    for (std::size_t a = 0; a < forms_.size(); ++a) {
      stop_.poll();
      for (std::size_t b = 0; b <= a; ++b) {
        quartic_(a, b) =
            average(fields, {{&slope, i}, {&slope, k}, {&forms_[a]->value, a}, {&forms_[b]->value, b}});
      }
    }
    return quartic_;
  }
  set_to_zero(quartic_);
  for (std::size_t s = 0; s < slope.size(); ++s) {
    const double first = pin_field(fields, i, slope[s], once_pinned_);
    for (std::size_t t = i == k ? s : 0; t < slope.size(); ++t) {
      stop_.poll();
      const double second = pin_field(once_pinned_, k, slope[t], twice_pinned_);
      add_sigmoid_correlations(twice_pinned_, (i == k && s != t ? 2 : 1) * first * second);
    }
  }
  return quartic_;
}

void FieldAverages::add_sigmoid_correlations(const Fields& fields, double weight) {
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
  const std::span<double> sums = quartic_.values();
  if (centred) {
    const double per_angle = 2 * std::numbers::inv_pi * weight;
    simd::asin(cosines_, cosines_.data());
    for (std::size_t j = 0; j < pairs_.size(); ++j)
      sums[pairs_[j].entry] += per_angle * pairs_[j].weight * cosines_[j];
    return;
  }
  for (std::size_t j = 0; j < pairs_.size(); ++j) {
    const ComponentPair& pair = pairs_[j];
    const double sine = std::sqrt((1 - cosines_[j]) * (1 + cosines_[j]));
    sums[pair.entry] +=
        weight * pair.weight *
        sign_correlation(components_[pair.first].h, components_[pair.second].h, cosines_[j], sine);
  }
}

}  // namespace etasweep::online
