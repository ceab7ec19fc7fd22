#include "models/activations/hermite_series.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "numerics/product.hpp"

namespace etasweep {
namespace {

constexpr double widest_spectrum = 60;

/// Long sigmoids are sampled more finely than the terms can follow, for the sake of weaker correlations.
constexpr double widest_sampled_spectrum = 200;

constexpr std::size_t most_terms = 128;

/// The terms that take up the tail.
constexpr std::size_t last_terms = 7;

const std::array<double, most_terms> inverse_root_factorials = [] {
  std::array<double, most_terms> values{1};
  for (std::size_t n = 1; n < most_terms; ++n) values[n] = values[n - 1] / std::sqrt(static_cast<double>(n));
  return values;
}();

/// The first derivatives of f², from those of f.
std::array<double, 4> of_square(const std::array<double, 4>& f, double less) {
  const double value = f[0] - less;
  return {value * value, 2 * value * f[1], 2 * (value * f[2] + f[1] * f[1]),
          2 * (value * f[3] + 3 * f[1] * f[2])};
}

}  // namespace

std::size_t HermiteSeries::terms_for(const Activation& g, double width) {
  if (g.is_polynomial) return static_cast<std::size_t>(g.growth) + 1;
  const double spectrum = g.bandwidth * width;
  const double wanted = std::max(14 + spectrum * spectrum / 10, g.kinks.empty() ? 0.0 : 64.0);
  return static_cast<std::size_t>(std::fmin(wanted, most_terms));
}

bool HermiteSeries::resolves(const Activation& g, double width, double correlation) {
  if (g.bends_far_out && width > 5) return false;
  if (g.may_oscillate()) return terms_for(g, width) < most_terms;
  if (g.growth == 0 && std::abs(correlation) < 0.87)
    return 0.8 * g.bandwidth * width <= widest_sampled_spectrum;
  return g.is_polynomial || g.bandwidth * width <= widest_spectrum;
}

void HermiteSeries::prepare(const Activation& g, double width, std::size_t terms) {
  g_ = &g;
  width_ = width;
  terms_ = width == 0 ? 1 : g.is_polynomial ? terms_for(g, width) : terms;
  if (width == 0) return;
  if (g.is_polynomial) {
    rule_.fit_exactly(2 * g.growth);
  } else {
    const double radius = normal_radius(g);
    const double spectrum =
        std::fmin(0.8 * g.bandwidth * width, g.growth == 0 ? widest_sampled_spectrum : widest_spectrum);
    const double of_terms = std::sqrt(static_cast<double>(terms_)) + radius - 2.5;
    rule_.fit_evenly(std::max({std::hypot(radius, spectrum), of_terms, g.kinks.empty() ? 0.0 : 24.0}),
                     radius);
  }
  const std::size_t nodes = rule_.size();
  projection_ = rule_.weights;
  projection_.resize(terms_ * nodes);
  for (std::size_t n = 1; n < terms_; ++n) {
    const double fall = std::sqrt(static_cast<double>(n - 1));
    const double scale = 1 / std::sqrt(static_cast<double>(n));
    const double* last = &projection_[(n - 1) * nodes];
    const double* earlier = n == 1 ? last : last - nodes;
    for (std::size_t q = 0; q < nodes; ++q)
      projection_[n * nodes + q] = scale * (rule_.nodes[q] * last[q] - fall * earlier[q]);
  }
}

// The trapezoid rule would see a kink, so the one-sided cubic with the same jumps is taken out of the
// samples, on the side away from the mean. With t the kink's place, ⟨(z − t)₊ᵖ He_n(z)⟩/p! depends on p − n
// alone.
void HermiteSeries::take_out_kink(const Kink& kink, std::size_t j, double mean) {
  const double t = (kink.x - mean) / width_;
  if (!(std::abs(t) < rule_.nodes.back())) return;
  const double side = t >= 0 ? 1 : -1;
  const auto squares_right = of_square(kink.right, centres_[j]);
  const auto squares_left = of_square(kink.left, centres_[j]);
  std::array<double, 4> jumps{};
  std::array<double, 4> square_jumps{};
  double scale = 1;
  for (std::size_t p = 0; p < 4; ++p, scale *= width_) {
    jumps[p] = scale * kink.jump(p);
    square_jumps[p] = scale * (squares_right[p] - squares_left[p]);
  }
  for (std::size_t q = 0; q < rule_.size(); ++q) {
    if ((mean + width_ * rule_.nodes[q] > kink.x) != (t >= 0)) continue;
    const double d = rule_.nodes[q] - t;
    const auto cubic = [&](const auto& c) {
      return side * (c[0] + d * (c[1] + d * (c[2] / 2 + d * c[3] / 6)));
    };
    samples_[q * count_ + j] -= cubic(jumps);
    variances_[j] -= rule_.weights[q] * cubic(square_jumps);
  }

  std::array<double, most_terms + 4> integrals;  // At n − p + 3.
  integrals[4] = std::numbers::inv_sqrtpi / std::numbers::sqrt2 * std::exp(-t * t / 2);
  integrals[3] = side * std::erfc(std::abs(t) / std::numbers::sqrt2) / 2;
  for (std::size_t p = 1; p < 4; ++p)
    integrals[3 - p] = (integrals[5 - p] - t * integrals[4 - p]) / static_cast<double>(p);
  for (std::size_t n = 5; n < terms_ + 3; ++n)
    integrals[n] = t * integrals[n - 1] - static_cast<double>(n - 5) * integrals[n - 2];
  const auto exact = [&](const auto& c, std::size_t n) {
    return c[0] * integrals[n + 3] + c[1] * integrals[n + 2] + c[2] * integrals[n + 1] + c[3] * integrals[n];
  };
  variances_[j] += exact(square_jumps, 0);
  for (std::size_t n = 0; n < terms_; ++n)
    coefficients_[n * count_ + j] += inverse_root_factorials[n] * exact(jumps, n);
}

void HermiteSeries::expand(std::span<const double> means) {
  const std::size_t count = count_ = means.size();
  coefficients_.assign(terms_ * count, 0);
  variances_.assign(count, 0);
  if (width_ == 0) return g_->apply(means, coefficients_.data());

  const std::size_t nodes = rule_.size();
  samples_.resize(nodes * count);
  for (std::size_t q = 0; q < nodes; ++q) {
    const double shift = width_ * rule_.nodes[q];
    std::ranges::transform(means, &samples_[q * count], [shift](double mean) { return mean + shift; });
  }
  g_->apply(samples_, samples_.data());
  centres_.assign(&samples_[nodes / 2 * count], &samples_[nodes / 2 * count] + count);
  for (std::size_t q = 0; q < nodes; ++q) {
    double* const row = &samples_[q * count];
    const double weight = rule_.weights[q];
    for (std::size_t j = 0; j < count; ++j) {
      row[j] -= centres_[j];
      variances_[j] += weight * row[j] * row[j];
    }
  }
  for (const Kink& kink : g_->kinks) {
    for (std::size_t j = 0; j < count; ++j) take_out_kink(kink, j, means[j]);
  }
  add_product(View{projection_.data(), terms_, nodes, nodes}, View{samples_.data(), nodes, count, count},
              {coefficients_.data(), terms_, count, count});
  for (std::size_t j = 0; j < count; ++j) {
    variances_[j] -= coefficients_[j] * coefficients_[j];
    coefficients_[j] += centres_[j];
  }
  if (terms_ > last_terms && !g_->is_polynomial) absorb_tails();
}

// Equal variables then have a covariance that is exactly their variance, and every matrix of covariances is
// positive semidefinite, however slowly a series converges. The very last term takes what the others cannot,
// as where g oscillates and all its variance lies further on.
void HermiteSeries::absorb_tails() {
  tails_ = variances_;
  lasts_.assign(count_, 1e-300);
  for (std::size_t n = 1; n + 1 < terms_; ++n) {
    const double* const c = &coefficients_[n * count_];
    if (n + last_terms < terms_) {
      for (std::size_t j = 0; j < count_; ++j) tails_[j] -= c[j] * c[j];
    } else {
      for (std::size_t j = 0; j < count_; ++j) lasts_[j] += c[j] * c[j];
    }
  }
  for (std::size_t j = 0; j < count_; ++j) {
    const double tail = std::max(tails_[j], 0.0);
    const double spare = 1e-4 * tail;
    const double factor = std::sqrt(tail / (lasts_[j] + spare));
    variances_[j] += tail - tails_[j];
    for (std::size_t n = terms_ - last_terms; n + 1 < terms_; ++n) coefficients_[n * count_ + j] *= factor;
    coefficients_[(terms_ - 1) * count_ + j] = factor * std::sqrt(spare);
  }
}

void HermiteSeries::add_covariances(const HermiteSeries& other, double correlation, double factor,
                                    double* sums) const {
  const std::size_t count = count_;
  if (&other == this) {
    for (std::size_t j = 0; j < count; ++j) sums[j] += factor * variances_[j];
    return;
  }
  double power = correlation;
  for (std::size_t n = 1; n < std::min(terms_, other.terms_) && std::abs(power) > 1e-14;
       ++n, power *= correlation) {
    const double* const first = &coefficients_[n * count];
    const double* const second = &other.coefficients_[n * count];
    const double weight = factor * power;
    for (std::size_t j = 0; j < count; ++j) sums[j] += weight * first[j] * second[j];
  }
}

}  // namespace etasweep
