// A factor g′(z_i) takes c cᵀ off the covariance, with c = C_i/√(1 + C_ii). After two of them,
// ⟨g_a g_b⟩ = (2/π) asin(C_ab/√((1 + C_aa)(1 + C_bb))) (Saad and Solla, 1995).
#include "models/online/theory/centred_erf.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "simd/functions.hpp"

namespace etasweep::online {
namespace {

/// The arcsines are taken once there are this many, in whole vectors.
constexpr std::size_t angles_at_once = 256;
constexpr std::size_t widest_vector = 8;

/// Writes the argument of the arcsine for each b ≤ a, given the factors g′_i and g′_k.
void write_cosines(const Matrix& C, std::size_t i, std::size_t k, double* cosines) {
  struct Field {
    double first;   // C_ia.
    double second;  // C_ka, given the first factor.
    double inverse_width;
  };
  std::array<Field, 2 * max_narrow_units> fields;
  const double first_precision = 1 / (1 + C(i, i));
  const double regression = C(i, k) * first_precision;
  const double second_precision = 1 / (1 + C(k, k) - regression * C(i, k));
  for (std::size_t a = 0; a < C.rows(); ++a) {
    const double first = C(i, a);
    const double second = C(k, a) - regression * first;
    const double along_first = first_precision * first;
    const double along_second = second_precision * second;
    const double inverse_width = 1 / std::sqrt(1 + C(a, a) - along_first * first - along_second * second);
    fields[a] = {first, second, inverse_width};
    for (std::size_t b = 0; b <= a; ++b) {
      const double covariance = C(a, b) - along_first * fields[b].first - along_second * fields[b].second;
      *cosines++ = covariance * inverse_width * fields[b].inverse_width;
    }
  }
}

double square_error(const double* angles, std::span<const double> u) {
  double sum = 0;
  for (std::size_t a = 0; a < u.size(); ++a) {
    double row = 0;
    for (std::size_t b = 0; b < a; ++b) row += u[b] * *angles++;
    sum += u[a] * (2 * row + u[a] * *angles++);
  }
  return 2 * std::numbers::inv_pi * sum;
}

}  // namespace

bool is_centred_erf(const Setup& setup, const Fields& fields) {
  return setup.activation == setup.teacher_activation && setup.activation->is("erf") &&
         std::ranges::all_of(fields.mean, [](double mean) { return mean == 0; });
}

void CentredErf::square_errors(const Matrix& C, std::span<const double> u, Matrix& result, StopToken stop) {
  const std::size_t pairs = u.size() * (u.size() + 1) / 2;
  for (std::size_t first = 0, end = 0; first < result.rows(); first = end) {
    stop.poll();
    std::size_t count = 0;
    for (; end < result.rows() && count < angles_at_once; ++end) count += (end + 1) * pairs;
    angles_.resize((count + widest_vector - 1) / widest_vector * widest_vector);
    const auto for_each_entry = [&](auto visit) {
      double* angles = angles_.data();
      for (std::size_t i = first; i < end; ++i) {
        for (std::size_t k = 0; k <= i; ++k, angles += pairs) visit(i, k, angles);
      }
    };
    for_each_entry([&](std::size_t i, std::size_t k, double* cosines) { write_cosines(C, i, k, cosines); });
    simd::asin(angles_, angles_.data());
    for_each_entry(
        [&](std::size_t i, std::size_t k, const double* angles) { result(i, k) = square_error(angles, u); });
  }
}

}  // namespace etasweep::online
