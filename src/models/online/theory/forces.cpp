#include "models/online/theory/forces.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace etasweep::online {
namespace {

/// Σ weight(a, b) S(a, b) for a symmetric S of which only the lower triangle is given.
template <class Weight>
double weighted_sum(const Matrix& lower, Weight weight) {
  double sum = 0;
  for (std::size_t a = 0; a < lower.rows(); ++a) {
    double row = 0;
    for (std::size_t b = 0; b < a; ++b) row += weight(a, b) * lower(a, b);
    sum += 2 * row + weight(a, a) * lower(a, a);
  }
  return sum;
}

}  // namespace

Forces::Forces(const Setup& setup, const Symmetry& symmetry, StopToken stop)
    : on_w(setup.K),
      on_bias(setup.K),
      response(setup.K, setup.K + setup.M),
      pull(response),
      diffusion(setup.K, setup.K),
      setup_(setup),
      symmetry_(symmetry),
      stop_(stop),
      averages_(setup, symmetry, stop),
      u_(setup.K + setup.M) {
  std::copy(setup.v.begin(), setup.v.end(), &u_[setup.K]);
  set_weights(setup.start.w);
}

void Forces::set_weights(std::span<const double> w, const WeightMoments* moments) {
  for (std::size_t i = 0; i < w.size(); ++i) u_[i] = -w[i];
  moments_ = moments;
}

/// E[∏ u_index · fluctuations], where each of the student's u is its mean less a fluctuation of w.
double Forces::moment_of_u(std::span<const std::size_t> indices, Monomial fluctuations) const {
  if (indices.empty()) return moments_->at(fluctuations);
  const std::size_t a = indices.front();
  const double from_mean = u_[a] * moment_of_u(indices.subspan(1), fluctuations);
  return a < setup_.K ? from_mean - moment_of_u(indices.subspan(1), fluctuations * Monomial::variable(a))
                      : from_mean;
}

double Forces::second_moment(std::size_t a, std::size_t b) const {
  return moments_ == nullptr ? u_[a] * u_[b] : moment_of_u(std::array{a, b});
}

void Forces::compute_drift(const Fields& fields) {
  averages_.compute_slopes(fields, setup_.trains_w());
  for (std::size_t i = 0; i < setup_.K; ++i) {
    double mean = 0;
    double own_response = 0;
    for (std::size_t a = 0; a < u_.size(); ++a) {
      const double weight = -second_moment(i, a);
      const double count = symmetry_.count({i, a}, 1);
      mean += count * weight * averages_.slope_value(i, a);
      own_response += count * weight * averages_.curvature_value(i, a);
      response(i, a) = weight * averages_.slope_slope(i, a);
    }
    on_bias[i] = mean;
    response(i, i) += own_response;
  }
  if (!setup_.trains_w()) return;
  for (std::size_t i = 0; i < setup_.K; ++i) {
    on_w[i] = setup_.weight_decay_w * u_[i];
    for (std::size_t a = 0; a < u_.size(); ++a)
      on_w[i] += symmetry_.count({i, a}, 1) * u_[a] * averages_.value_value(i, a);
  }
}

Matrix Forces::second_layer_response() const {
  const std::size_t K = setup_.K;
  const std::size_t first_bias = setup_.trains_w() ? K : 0;
  const std::size_t size = first_bias + (setup_.trains_bias() ? K : 0);
  Matrix matrix(size, size);
  for (std::size_t i = 0; i < K; ++i) {
    double slope_error = 0;
    for (std::size_t a = 0; a < u_.size(); ++a) slope_error += u_[a] * averages_.slope_value(i, a);
    for (std::size_t k = 0; k < K; ++k) {
      if (setup_.trains_w())
        matrix(i, k) = -averages_.value_value(i, k) - (i == k ? setup_.weight_decay_w : 0);
      if (!setup_.trains_bias()) continue;
      matrix(first_bias + i, first_bias + k) = response(i, k);
      if (setup_.trains_w())
        matrix(K + i, k) = matrix(k, K + i) =
            u_[i] * averages_.slope_value(i, k) + (i == k ? slope_error : 0);
    }
  }
  return matrix;
}

double Forces::noiseless_diffusion(const Fields& fields, std::size_t i, std::size_t k) {
  const Matrix& quartic = averages_.quartic(fields, i, k);
  const Matrix& counts = symmetry_.pairs_beside(i, k).counts;
  const auto fixed = [&](std::size_t a, std::size_t b) { return counts(a, b) * u_[a] * u_[b]; };
  const auto fluctuating = [&](std::size_t a, std::size_t b) {
    return counts(a, b) * moment_of_u(std::array{i, k, a, b});
  };
  return moments_ == nullptr ? u_[i] * u_[k] * weighted_sum(quartic, fixed)
                             : weighted_sum(quartic, fluctuating);
}

void Forces::compute_diffusion(const Fields& fields) {
  const bool quick = moments_ == nullptr && !symmetry_.is_sample() && is_centred_erf(setup_, fields);
  if (quick) centred_erf_.square_errors(fields.covariance, u_, diffusion, stop_);
  for (std::size_t i = 0; i < setup_.K; ++i) {
    for (std::size_t k = 0; k <= i; ++k) {
      if (const auto [row, column] = symmetry_.first_entry(i, k); row != i || column != k) {
        diffusion(i, k) = diffusion(k, i) = diffusion(row, column);
        continue;
      }
      const double slopes = second_moment(i, k) * averages_.slope_slope(i, k);
      const double signal = quick ? slopes * diffusion(i, k) : noiseless_diffusion(fields, i, k);
      diffusion(i, k) = diffusion(k, i) = signal + setup_.noise * setup_.noise * slopes;
    }
  }
}

void Forces::compute_pull(const Matrix& overlaps) {
  for (std::size_t i = 0; i < setup_.K; ++i) {
    for (std::size_t b = 0; b < u_.size(); ++b) {
      double sum = 0;
      for (std::size_t a = 0; a < u_.size(); ++a)
        sum += symmetry_.count({i, b, a}, 2) * response(i, a) * overlaps(b, a);
      pull(i, b) = sum;
    }
  }
}

double Forces::error(const Fields& fields) const {
  Matrix correlations(u_.size(), u_.size());
  for (std::size_t a = 0; a < u_.size(); ++a) {
    for (std::size_t b = 0; b <= a; ++b) {
      const auto [row, column] = symmetry_.first_entry(a, b);
      correlations(a, b) =
          row == a && column == b ? averages_.correlation(fields, a, b) : correlations(row, column);
    }
  }
  const double sum = weighted_sum(correlations, [&](std::size_t a, std::size_t b) {
    return symmetry_.count({a, b}, 0) * u_[a] * u_[b];
  });
  return sum < 0 && std::isfinite(sum) ? 0 : std::abs(sum) / 2;
}

}  // namespace etasweep::online
