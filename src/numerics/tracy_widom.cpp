// ln F1(x) = -1/2 int_x^inf [q(s) + (s - x) q(s)^2] ds, where q'' = x q + 2 q^3 and q ~ Ai as x -> inf
// (Tracy and Widom 1996). Taylor steps carry q leftwards from the tail and leave ln F1 as a piecewise
// polynomial, in far less time than a single Fredholm determinant takes. The equation amplifies rounding
// like exp(0.94 |x|^1.5) for x < 0, which extended precision and the smallness of F1 there make harmless.
#include "numerics/tracy_widom.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <vector>

namespace etasweep {
namespace {

constexpr double tail_start = 16;  // Beyond it the q^2 terms are 1e-19 of the rest.
constexpr double table_end = -10;  // F1 is 3e-22 here.
constexpr double piece_length = 0.25;
constexpr std::size_t taylor_terms = 26;

using Series = std::array<long double, taylor_terms>;
using Piece = std::array<double, taylor_terms>;

struct AiryTail {
  long double value;     // Ai(x)
  long double slope;     // Ai'(x)
  long double integral;  // of Ai from x to infinity
};

// The asymptotic series for x >= tail_start (DLMF 9.7.5 and 9.7.6). The integral follows from Ai = Ai''/x,
// by parts again and again.
AiryTail airy_tail(long double x) {
  const long double root = std::sqrt(x);
  const long double zeta = 2 * x * root / 3;
  long double term = 1, value = 1, slope = 1;
  long double factor = 1 / x, on_slope = 0, on_value = 0;
  for (int k = 1; k <= 20; ++k) {
    term *= -(6 * k - 5) * (6 * k - 1) / (72 * k * zeta);
    value += term;
    slope -= term * (6 * k + 1) / (6 * k - 1);
    on_slope += factor;
    on_value += factor * (3 * k - 2) / x;
    factor *= (3 * k - 2) * (3 * k - 1) / (x * x * x);
  }
  const long double scale = std::exp(-zeta) / (2 * std::sqrt(std::numbers::pi_v<long double> * root));
  value *= scale;
  slope *= -scale * root;
  return {value, slope, -on_slope * slope - on_value * value};
}

template <class Real>
struct ValueAndSlope {
  Real value = 0;
  Real slope = 0;
};

template <class Real>
ValueAndSlope<Real> horner(const std::array<Real, taylor_terms>& series, Real offset) {
  ValueAndSlope<Real> sum;
  for (std::size_t k = taylor_terms; k-- > 0;) {
    sum.slope = sum.slope * offset + sum.value;
    sum.value = sum.value * offset + series[k];
  }
  return sum;
}

long double product_term(const Series& a, const Series& b, std::size_t k) {
  long double sum = 0;
  for (std::size_t j = 0; j <= k; ++j) sum += a[j] * b[k - j];
  return sum;
}

// Piece i is the series of ln F1 about tail_start - i piece_length, for use to the left of that point.
std::vector<Piece> integrate_painleve() {
  const AiryTail tail = airy_tail(tail_start);
  ValueAndSlope<long double> q_here{tail.value, tail.slope};
  ValueAndSlope<long double> log_here{-tail.integral / 2, tail.value / 2};
  std::vector<Piece> pieces(static_cast<std::size_t>((tail_start - table_end) / piece_length));
  long double x = tail_start;
  for (Piece& piece : pieces) {
    Series q{q_here.value, q_here.slope};
    Series log_f{log_here.value, log_here.slope};
    Series square{};
    for (std::size_t k = 0; k + 2 < taylor_terms; ++k) {
      const auto twice_integrated = static_cast<long double>((k + 1) * (k + 2));
      square[k] = product_term(q, q, k);
      q[k + 2] = (x * q[k] + (k > 0 ? q[k - 1] : 0) + 2 * product_term(square, q, k)) / twice_integrated;
      log_f[k + 2] = ((k + 1) * q[k + 1] - square[k]) / (2 * twice_integrated);  // (ln F1)'' = (q' - q^2)/2
    }
    std::copy(log_f.begin(), log_f.end(), piece.begin());
    q_here = horner<long double>(q, -piece_length);
    log_here = horner<long double>(log_f, -piece_length);
    x -= piece_length;
  }
  return pieces;
}

// ln F1 and its derivative, for x > table_end.
ValueAndSlope<double> log_distribution(double x) {
  if (x > 110) return {-0.0, 0};
  if (x >= tail_start) {
    const AiryTail tail = airy_tail(x);
    return {static_cast<double>(-tail.integral / 2), static_cast<double>(tail.value / 2)};
  }
  static const std::vector<Piece> pieces = integrate_painleve();
  const auto index = std::min(static_cast<std::size_t>((tail_start - x) / piece_length), pieces.size() - 1);
  return horner(pieces[index], x - (tail_start - piece_length * static_cast<double>(index)));
}

}  // namespace

double tracy_widom_survival(double x) {
  if (std::isnan(x)) return x;
  return x <= table_end ? 1 : -std::expm1(log_distribution(x).value);
}

double tracy_widom_density(double x) {
  if (std::isnan(x)) return x;
  if (x <= table_end) return 0;
  const auto [value, slope] = log_distribution(x);
  return std::exp(value) * slope;
}

}  // namespace etasweep
