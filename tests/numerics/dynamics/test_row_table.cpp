#include <cmath>

#include "numerics/row_table.hpp"
#include "support/simd_targets.hpp"

namespace etasweep::testing {
namespace {

TEST_CASE("a row table has its stated error, and the same bits on every target") {
  constexpr std::size_t columns = 11;
  constexpr double spacing = 0.05;
  RowTable table;
  table.cover(-1.234, 2.2, spacing, columns);
  const auto wave = [](std::size_t n, double x) { return std::sin(static_cast<double>(n + 1) * x); };
  for (std::size_t j = 0; j < table.places().size(); ++j) {
    for (std::size_t n = 0; n < columns; ++n) table.rows()[j][n] = wave(n, table.places()[j]);
  }
  std::vector<double> x(101);
  for (std::size_t j = 0; j < x.size(); ++j) x[j] = -1.234 + 0.03434 * static_cast<double>(j);
  AlignedRows values;
  values.reset(x.size(), columns);
  const auto weighted_squares = [&] {
    table.interpolate(x, values.view());
    std::vector<double> sums(values.view().columns);
    add_column_products(values.view().constant(), values.view().constant(), x.data(), sums);
    return sums;
  };
  check_same_on_all_targets(weighted_squares);

  const std::vector<double> sums = weighted_squares();
  for (std::size_t n = 0; n < columns; ++n) {
    double worst = 0;
    double sum = 0;
    for (std::size_t j = 0; j < x.size(); ++j) {
      worst = std::max(worst, std::abs(values.view()[j][n] - wave(n, x[j])));
      sum += x[j] * values.view()[j][n] * values.view()[j][n];
    }
    CHECK(worst < 2.41e-4 * std::pow(static_cast<double>(n + 1) * spacing, 10) + 1e-14);
    CHECK_THAT(sums[n], WithinRel(sum, 1e-13));
  }
}

}  // namespace
}  // namespace etasweep::testing
