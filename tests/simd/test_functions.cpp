#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "simd/functions.hpp"
#include "simd/rows.hpp"
#include "support/simd_targets.hpp"

namespace etasweep {
namespace {

using Array = std::vector<double>;
using Exact = long double (*)(long double);
using Sigmoid = void (*)(std::span<const double>, double*, double*);

constexpr double epsilon = 0x1p-52;
constexpr double infinite = std::numeric_limits<double>::infinity();

/// A sequence that fills the interval evenly and meets no table's nodes. Its length leaves a tail at every
/// width.
Array spread(double from, double to) {
  Array x(20011);
  for (std::size_t i = 0; i < x.size(); ++i)
    x[i] = from + (to - from) * std::fmod(i * std::numbers::phi, 1.0);
  return x;
}

Array magnitudes(double from_exponent, double to_exponent) {
  Array x = spread(from_exponent, to_exponent);
  for (double& value : x) value = std::pow(10.0, value);
  return x;
}

/// In units of ε.
double worst_error(const Array& x, const Array& computed, Exact exact, bool relative) {
  long double worst = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const long double expected = exact(x[i]);
    if (computed[i] == expected) continue;
    const long double error = std::abs(computed[i] - expected) / (relative ? std::abs(expected) : 1);
    if (std::isnan(error)) return infinite;
    worst = std::max(worst, error);
  }
  return static_cast<double>(worst) / epsilon;
}

void check_function(void (*function)(std::span<const double>, double*), const Array& x, Exact exact,
                    double bound) {
  testing::check_same_on_all_targets([&] {
    Array value = x;
    function(value, value.data());
    CHECK(worst_error(x, value, exact, true) < bound);
    return value;
  });
}

void check_sigmoid(Sigmoid function, Exact exact_value, Exact exact_slope, double slope_bound) {
  for (const Array& x : {spread(-25, 25), spread(-3, 3), spread(-0.03, 0.03), magnitudes(-300, 300)}) {
    testing::check_same_on_all_targets([&] {
      Array value(x.size());
      Array slope(x.size());
      function(x, value.data(), slope.data());
      CHECK(worst_error(x, value, exact_value, true) < 4);
      CHECK(worst_error(x, slope, exact_slope, false) < slope_bound);

      Array in_place = x;
      function(in_place, in_place.data(), nullptr);
      CHECK(testing::same_bits(in_place, value));
      value.insert(value.end(), slope.begin(), slope.end());
      return value;
    });
  }
  for (const std::string& target : simd_targets()) {
    const testing::OnTarget switched(target);
    Array special = {0.0, infinite, -infinite, std::nan("")};
    function(special, special.data(), nullptr);
    CHECK(Array(special.begin(), special.end() - 1) == Array{0, 1, -1});
    CHECK(std::isnan(special.back()));
  }
}

TEST_CASE("exp keeps its stated error and its bits on every target") {
  for (const Array& x : {spread(-708, 708), spread(-1, 1)}) check_function(simd::exp, x, expl, 2);
}

TEST_CASE("log keeps its stated error and its bits on every target") {
  for (const Array& x : {magnitudes(-307, 308), spread(0.5, 2), spread(1 - 1e-9, 1 + 1e-9)}) {
    check_function(simd::log, x, logl, 3);
  }
}

TEST_CASE("asin keeps its stated error and its bits on every target") {
  for (const Array& x : {spread(-1, 1), spread(0.49, 0.51), spread(1 - 1e-12, 1), magnitudes(-300, 0)}) {
    check_function(simd::asin, x, asinl, 3);
  }
  Array edges = {-1, 1 + epsilon};
  simd::asin(edges, edges.data());
  CHECK(edges[0] == -std::numbers::pi / 2);
  CHECK(std::isnan(edges[1]));
}

TEST_CASE("erf keeps its stated error and its bits on every target") {
  check_sigmoid(
      simd::erf_sigmoid, [](long double x) { return erfl(x / sqrtl(2)); },
      [](long double x) { return sqrtl(2 / std::numbers::pi_v<long double>) * expl(-x * x / 2); }, 2);
}

TEST_CASE("tanh keeps its stated error and its bits on every target") {
  for (const Sigmoid tanh : {simd::tanh_sigmoid, simd::quick_tanh}) {
    check_sigmoid(
        tanh, tanhl, [](long double x) { return 1 - tanhl(x) * tanhl(x); }, 3);
  }
}

TEST_CASE("each target can be chosen, and the last has one lane") {
  for (const std::string& target : simd_targets()) {
    const testing::OnTarget switched(target);
    CHECK(simd_target() == target);
    CHECK((simd_lanes() == 1) == (target == "portable"));
  }
  CHECK(simd_targets().back() == "portable");
}

TEST_CASE("rows saved at one vector width are restored at another") {
  simd::Rows rows(3, 2);
  rows[2][1] = 7;
  const testing::OnTarget switched("portable");
  simd::Rows restored(3, 2);
  const std::string bytes = to_bytes(rows);
  Transfer::reading(bytes)(restored);
  CHECK(restored.width() == 2);
  CHECK(restored[2][1] == 7);
}

}  // namespace
}  // namespace etasweep
