#include "numerics/tracy_widom.hpp"

#include <cmath>

#include "numerics/quadrature.hpp"
#include "support/catch.hpp"

namespace etasweep {
namespace {

template <class Function>
double integral(int from, int to, Function function) {
  double sum = 0;
  for (int start = from; start < to; ++start) {
    for (const auto [x, weight] : gauss_panel(start, start + 1)) sum += weight * function(x);
  }
  return sum;
}

TEST_CASE("a panel is exact to degree 39, and beside a pole") {
  CHECK_THAT(integral(0, 1, [](double x) { return std::pow(x, 39); }), WithinRel(1.0 / 40, 1e-14));
  CHECK_THAT(integral(0, 1, [](double x) { return 1 / (x + 0.5); }), WithinRel(std::log(3.0), 1e-15));
}

TEST_CASE("the Tracy-Widom density has the known mean") {
  CHECK_THAT(integral(-12, 20, [](double x) { return x * tracy_widom_density(x); }),
             WithinAbs(-1.2065335746, 1e-10));
}

TEST_CASE("the survival function is the integral of the density, also deep in the tail") {
  for (const int from : {-12, -7, -2, 3, 15, 16, 40}) {
    CHECK_THAT(tracy_widom_survival(from), WithinRel(integral(from, 60, tracy_widom_density), 1e-12));
  }
  CHECK(tracy_widom_survival(-HUGE_VAL) == 1);
  CHECK(tracy_widom_survival(HUGE_VAL) == 0);
}

}  // namespace
}  // namespace etasweep
