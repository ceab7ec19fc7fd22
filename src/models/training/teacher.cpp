#include "models/training/teacher.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "models/training/memo.hpp"
#include "numerics/quadrature.hpp"
#include "simd/functions.hpp"

namespace etasweep::training {
namespace {

constexpr double two_over_pi = 2 * std::numbers::inv_pi;

// tanh(x) - x for |x| < 1.5, by Lambert's continued fraction.
double tanh_less_identity(double x) {
  double fraction = 0;
  for (int odd = 25; odd >= 3; odd -= 2) fraction = x * x / (odd + fraction);
  return -x * fraction / (1 + fraction);
}

// A linear term changes H but not the unlearnable part, so at small gain it is taken out beforehand.
TeacherMoments tanh_moments(double gain) {
  struct Sample {
    double h, g, weight;
  };
  const bool nearly_linear = gain < 0.1;
  std::vector<Sample> samples;
  for (double from = 0, to = std::min(2.0, 1 / gain); from < 10; from = to, to += std::min(to, 2.0)) {
    for (const auto [h, weight] : gauss_panel(from, to)) {
      const double g = nearly_linear ? tanh_less_identity(gain * h) : std::tanh(gain * h);
      samples.push_back({h, g, weight * std::sqrt(two_over_pi) * std::exp(-h * h / 2)});
    }
  }
  double slope = 0;
  double variance = 0;
  for (const auto [h, g, weight] : samples) slope += weight * g * h;
  for (const auto [h, g, weight] : samples) variance += weight * (g - slope * h) * (g - slope * h);
  return {nearly_linear ? gain + slope : slope, variance};
}

// With s = gain^2 / (1 + gain^2): H^2 = (2/pi) s and G = (2/pi) asin s.
TeacherMoments erf_moments(double gain) {
  const double square = gain * gain;
  const double s = square / (1 + square);
  double excess = std::atan2(square, std::sqrt(1 + 2 * square)) - s;
  if (s < 0.1) {
    excess = 0;
    double term = s;
    for (int k = 1; k <= 9; ++k) {
      term *= s * s * (2 * k - 1) / (2 * k);
      excess += term / (2 * k + 1);
    }
  }
  return {gain * std::sqrt(two_over_pi / (1 + square)), two_over_pi * excess};
}

}  // namespace

void Teacher::apply(std::span<double> fields) const {
  for (double& h : fields) h *= gain;
  switch (kind) {
    case TeacherKind::linear:
      return;
    case TeacherKind::tanh:
      return simd::tanh_sigmoid(fields, fields.data());
    case TeacherKind::erf:
      return simd::erf_sigmoid(fields, fields.data());
    case TeacherKind::sign:
      for (double& h : fields) h = std::copysign(1.0, h);
      return;
    case TeacherKind::relu:
      for (double& h : fields) h = std::max(h, 0.0);
  }
}

TeacherMoments moments_of(const Teacher& teacher) {
  const double gain = teacher.gain;
  switch (teacher.kind) {
    case TeacherKind::linear:
      return {gain, 0};
    case TeacherKind::erf:
      return erf_moments(gain);
    case TeacherKind::sign:
      return {std::sqrt(two_over_pi), 1 - two_over_pi};
    case TeacherKind::relu:
      return {gain / 2, gain * gain / 4};
    case TeacherKind::tanh:
      break;
  }
  thread_local Memo<double, TeacherMoments> known;
  return known.get(gain, [&] { return tanh_moments(gain); });
}

}  // namespace etasweep::training
