#include "models/activations/tabulation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <optional>

#include "core/error.hpp"
#include "formula/formula.hpp"
#include "models/activations/table.hpp"
#include "numerics/polynomial_fit.hpp"

namespace etasweep {
namespace {

constexpr double coarsest_spacing = 0x1p-4;
constexpr double finest_spacing = 0x1p-10;
constexpr std::size_t most_kinks = 16;

struct Interval {
  double from;
  double to;

  double width() const { return to - from; }
  double at(double fraction) const { return from + fraction * width(); }
};

/// A formula's parser serves one thread.
const Formula& parser_of(const std::string& text) {
  static const std::vector<std::string> variables = {"x"};
  thread_local std::map<std::string, Formula> parsers;
  try {
    return parsers.try_emplace(text, text, variables).first->second;
  } catch (const InputError& error) {
    throw InputError(std::string("is no formula in x: ") + error.what());
  }
}

std::array<double, 3> by_differences(const std::string& text, double x) {
  if (std::isnan(x)) return {x, x, x};
  const Formula& parser = parser_of(text);
  const auto f = [&](double z) { return parser({&z, 1}); };
  const double step = 1e-6 * std::abs(x);
  const double value = f(x);
  const double above = f(x + step);
  const double below = f(x - step);
  return {value, (above - below) / (2 * step), (above - 2 * value + below) / (step * step)};
}

/// offset + slope·x.
struct Line {
  double offset;
  double slope;
};

/// The line that a formula follows beyond the table on one side, as far as it does not overflow.
std::optional<Line> asymptote_of(const std::string& text, double side) {
  const auto f = [&parser = parser_of(text)](double x) { return parser({&x, 1}); };
  const double edge = side * PieceTable::range;
  const double slope = (f(16 * edge) - f(8 * edge)) / (8 * edge);
  const Line line{f(8 * edge) - 8 * edge * slope, slope};
  if (!std::isfinite(line.offset)) return std::nullopt;
  for (int probe = 0; probe < 400; ++probe) {
    const double x = edge * std::pow(1.05, probe);
    const double straight = line.offset + slope * x;
    const bool overflows = std::abs(x) > 16 * PieceTable::range && !std::isfinite(f(x));
    if (!overflows && !(std::abs(f(x) - straight) <= 1e-13 * (1 + std::abs(straight)))) return std::nullopt;
  }
  return line;
}

/// The number with the fewest decimals in an interval.
double roundest(const Interval& bracket) {
  double scale = 1;
  for (int decimals = 0; decimals < 15; ++decimals, scale *= 10) {
    const double rounded = std::round(bracket.at(0.5) * scale) / scale;
    if (rounded >= bracket.from && rounded <= bracket.to) return rounded + 0.0;
  }
  return bracket.at(0.5);
}

class Tabulation {
 public:
  explicit Tabulation(const std::string& text) {
    function_ = [&parser = parser_of(text)](double x) {
      const double value = parser({&x, 1});
      if (std::isfinite(value)) return value;
      // A quotient such as sin(x)/x is as good as its neighbours.
      const double beside = x + 1e-15 * (1 + std::abs(x));
      const double near = parser({&beside, 1});
      if (std::isnan(value) && std::isfinite(near)) return near;
      throw InputError(fmt::format("is not a finite number at x = {:.3g}", x));
    };
    for (int j = -20; j < 20; ++j) scale_ = std::max(scale_, std::abs(function_(0.1 * j + 0.0371)));
    // The search's own edges avoid the round numbers at which kinks lie.
    for (int j = -65; j < 65; ++j) search({0.5 * j + 0.0137, 0.5 * (j + 1) + 0.0137});
    for (const Interval& bracket : brackets_) kinks_.push_back(roundest(bracket));
  }

  PieceTable table() {
    for (int halvings = 0; std::ldexp(coarsest_spacing, -halvings) >= finest_spacing; ++halvings) {
      if (std::optional<PieceTable> table = table_at(std::ldexp(coarsest_spacing, -halvings))) return *table;
    }
    throw too_steep();
  }

  std::vector<Kink> kinks(double spacing) const {
    std::vector<Kink> kinks;
    for (std::size_t k = 0; k < kinks_.size(); ++k) {
      const auto limits = [&](std::size_t segment) {
        const Interval beside = within(segment, kinks_[k], spacing);
        const auto taylor = PolynomialFit(function_, beside.from, beside.to).about(kinks_[k]);
        return std::array{taylor[0], taylor[1], 2 * taylor[2], 6 * taylor[3]};
      };
      Kink& kink = kinks.emplace_back(Kink{kinks_[k], limits(k), limits(k + 1)});
      double rounding = 1e-10 * scale_;
      for (std::size_t order = 0; order < 4; ++order, rounding *= 100) {
        if (std::abs(kink.jump(order)) < rounding) kink.right[order] = kink.left[order];
      }
    }
    return kinks;
  }

 private:
  InputError too_steep() const {
    return InputError(
        fmt::format("is too steep near x = {:.3g}; apart from at most {} kinks and jumps, it "
                    "must be smooth on a scale of 0.01",
                    std::abs(trouble_) < 1e-2 ? 0 : trouble_, most_kinks));
  }

  bool is_close(const PolynomialFit& fit) const {
    return fit.error(function_) <= 2e-13 * (scale_ + fit.size());
  }
  bool is_smooth(const Interval& part) const {
    return is_close(PolynomialFit(function_, part.from, part.to));
  }

  /// What no polynomial fits on the finest cell has a kink, which is then closed in on.
  void search(const Interval& whole) {
    if (is_smooth(whole)) return;
    if (whole.width() > 2 * finest_spacing) {
      search({whole.from, whole.at(0.5)});
      search({whole.at(0.5), whole.to});
      return;
    }
    Interval bracket = whole;
    while (bracket.width() > 1e-13 * (1 + std::abs(bracket.from))) {
      const std::array<Interval, 3> parts = {{{bracket.from, bracket.at(0.5)},
                                              {bracket.at(0.25), bracket.at(0.75)},
                                              {bracket.at(0.5), bracket.to}}};
      const auto* const rough =
          std::ranges::find_if_not(parts, [&](const Interval& p) { return is_smooth(p); });
      if (rough == parts.end()) break;
      bracket = *rough;
    }
    if (bracket.width() == whole.width()) return;
    trouble_ = bracket.from;
    brackets_.push_back({bracket.at(-1), bracket.at(2)});
    if (brackets_.size() > most_kinks) throw too_steep();
  }

  /// As near to a cell's width about `centre` as fits between the kinks that bound a segment.
  Interval within(std::size_t segment, double centre, double spacing) const {
    const double least = segment == 0 ? -infinity : brackets_[segment - 1].to;
    const double most = segment == kinks_.size() ? infinity : brackets_[segment].from;
    const double from = std::max(least, std::min(centre - spacing / 2, most - spacing));
    return {from, std::min(most, from + spacing)};
  }

  std::optional<PieceTable> table_at(double spacing) {
    PieceTable table{.spacing = spacing, .kinks = kinks_};
    const auto cells = static_cast<std::size_t>(2 * PieceTable::range / spacing) + 1;
    table.coefficients.resize((cells + kinks_.size()) * PieceTable::terms);
    const auto kinks_below = [&](double x) {
      return static_cast<std::size_t>(std::ranges::lower_bound(kinks_, x) - kinks_.begin());
    };
    for (std::size_t cell = 0; cell < cells; ++cell) {
      const double centre = static_cast<double>(cell) * spacing - PieceTable::range;
      for (std::size_t segment = kinks_below(centre - spacing / 2);
           segment <= kinks_below(centre + spacing / 2); ++segment) {
        const Interval part = within(segment, centre, spacing);
        const PolynomialFit fit(function_, part.from, part.to);
        trouble_ = centre;
        if (!is_close(fit)) return std::nullopt;
        std::ranges::copy(fit.about(centre), &table.coefficients[(cell + segment) * PieceTable::terms]);
      }
    }
    return table;
  }

  PolynomialFit::Function function_;
  double scale_ = 0;
  double trouble_ = 0;  ///< Where a fit last failed.
  std::vector<Interval> brackets_;
  std::vector<double> kinks_;
};

}  // namespace

Activation tabulated_activation(const std::string& formula) {
  Tabulation tabulation(formula);
  const auto table = std::make_shared<PieceTable>(tabulation.table());
  table->beyond = [formula, left = asymptote_of(formula, -1), right = asymptote_of(formula, 1)](double x) {
    const std::optional<Line>& line = x < 0 ? left : right;
    return line && std::isfinite(x) ? std::array{line->offset + line->slope * x, line->slope, 0.0}
                                    : by_differences(formula, x);
  };
  return {.name = formula,
          .kernel = [table](std::span<const double> x, double* value, double* slope,
                            double* curvature) { apply_table(*table, x, value, slope, curvature); },
          .kinks = tabulation.kinks(table->spacing)};
}

}  // namespace etasweep
