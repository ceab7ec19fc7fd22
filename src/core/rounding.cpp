#include "core/rounding.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <iterator>

#include "core/parameter.hpp"

namespace etasweep {
namespace {

constexpr int kept_digits = 12;

double decade_of(double value) { return std::floor(std::log10(std::abs(value))); }

/// From `target` to the nearest of the sorted values that is typed, or lies further off than `noise` could
/// put it.
double gap_around(std::span<const double> sorted, double target, double noise) {
  const auto above = std::ranges::upper_bound(sorted, target + 16 * noise);
  const auto below = std::ranges::lower_bound(sorted, target - 16 * noise);
  if (std::any_of(below, above, [&](double near) { return near != target && to_digits(near, 2) == near; }))
    return noise;
  return std::min(above != sorted.end() ? *above - target : infinity,
                  below != sorted.begin() ? target - *std::prev(below) : infinity);
}

}  // namespace

double to_digits(double value, int digits) {
  char text[32];
  const auto written = std::to_chars(text, std::end(text), value, std::chars_format::scientific, digits - 1);
  std::from_chars(text, written.ptr, value);
  return value;
}

// Powers of ten up to 10²² are exact, so away from a tie the quotient has the bits that the text would give.
double rounded(double value) {
  double power = 1;
  while (power < 1e22 && std::abs(value) * power < 1e11) power *= 10;
  const double scaled = value * power;
  const double whole = std::round(scaled);
  const bool is_safe = std::abs(whole) > 1e11 && std::abs(whole) < 1e12 && std::abs(scaled - whole) < 0.499;
  return is_safe ? whole / power : to_digits(value, kept_digits);
}

double rounded(double value, double scale) {
  if (value == 0 || std::abs(value) > 0.01 * std::abs(scale) || !std::isfinite(value)) return rounded(value);
  const int digits = std::min(kept_digits, 14 - static_cast<int>(decade_of(scale) - decade_of(value)));
  return digits < 1 ? 0 : to_digits(value, digits);
}

double rounded_among(double value, std::span<const double> levels) {
  const bool has_scale = !levels.empty() && (levels.front() != 0 || levels.back() != 0);
  if (value == 0 || !std::isfinite(value) || !has_scale) return rounded(value);
  const double scale = std::max(-levels.front(), levels.back());
  const double unit = std::pow(10.0, decade_of(scale) - 5);
  const double simple = rounded(std::round(value / unit) * unit) + 0.0;
  const auto is_noise = [&](double target) {
    const double noise = std::abs(value - target);
    const double gap = gap_around(levels, target, noise);
    return noise <= 1e-12 * scale && noise <= 1e-8 * gap && noise >= 1e-20 * gap;
  };
  // What people type is left alone: up to 12 digits, or 2 where the value could pass for 0.
  if (to_digits(value, simple == 0 ? 2 : kept_digits) == value) return value;
  if (is_noise(simple)) return simple;
  const double as_in_a_range = rounded(value, std::min(levels.front(), 0.0));
  return rounded(value) != value && is_noise(as_in_a_range) ? as_in_a_range : rounded(value);
}

std::vector<double> finite_levels(std::vector<double> values) {
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values;
}

}  // namespace etasweep
