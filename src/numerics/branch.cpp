#include "numerics/branch.hpp"

#include <algorithm>
#include <cmath>

#include "core/parameter.hpp"
#include "numerics/linear_algebra.hpp"
#include "numerics/newton.hpp"
#include "numerics/norms.hpp"

namespace etasweep::continuation {
namespace {

/// A flow's usual rates are below this.
constexpr double stiff_rate = 10;

}  // namespace

Place place_of(std::span<const double> x, double level) {
  Place z(x.size() + 1, level);
  std::ranges::transform(x, z.begin(), [](double value) { return std::asinh(value); });
  return z;
}

std::vector<double> state_at(std::span<const double> z) {
  std::vector<double> x(z.size() - 1);
  std::ranges::transform(z.first(x.size()), x.begin(), [](double value) { return std::sinh(value); });
  return x;
}

Place between(const Place& from, const Place& to, double fraction) {
  Place z(from.size());
  for (std::size_t i = 0; i < z.size(); ++i) z[i] = from[i] + fraction * (to[i] - from[i]);
  return z;
}

double distance(const Place& a, const Place& b) {
  double largest = 0;
  for (std::size_t i = 0; i < a.size(); ++i) largest = std::max(largest, std::abs(a[i] - b[i]));
  return largest;
}

std::size_t Point::largest_coordinate() const {
  const auto magnitude = [](double value) { return std::abs(value); };
  return static_cast<std::size_t>(std::ranges::max_element(z.begin(), z.end() - 1, {}, magnitude) -
                                  z.begin());
}

std::optional<Point> Branch::examine(const Place& z) {
  set_anchor(z);
  normal_.resize(z.size());
  residual_.resize(z.size());
  return derivative(0, z, residual_) ? examine_latest(z, Differences::one_sided) : std::nullopt;
}

std::optional<Place> Branch::root(const Place& guess, const Place& behind, const Point& near) {
  set_anchor(guess);
  const std::size_t last = guess.size() - 1;
  Matrix jacobian = near.jacobian;
  for (std::size_t i = 0; i < last; ++i) {
    // An equation that is far stiffer than the others, as that of w beside a long unit, would hide their
    // residuals.
    widths_[i] = std::max(widths_[i], largest_magnitude(jacobian.view()[i]) / stiff_rate);
    for (double& entry : jacobian.view()[i]) entry /= widths_[i];
  }
  // Far out the flow is slow, and an equation of order 1 would hide its residual.
  const double scale =
      largest_magnitude(jacobian.values().first(last * guess.size())) / distance(guess, behind);
  for (std::size_t i = 0; i <= last; ++i) jacobian(last, i) = normal_[i] = scale * (behind[i] - guess[i]);
  Place z = guess;
  const bool found = find_root(*this, z, residual_, std::move(jacobian), 0.2, family_.stop);
  return found && distance(z, guess) <= 0.25 ? std::optional(z) : std::nullopt;
}

std::optional<Point> Branch::cut(const Place& guess, const Place& behind, const Point& near,
                                 Differences differences) {
  const std::optional<Place> z = root(guess, behind, near);
  return z ? examine_latest(*z, differences) : std::nullopt;
}

void Branch::set_anchor(const Place& z) {
  widths_ = anchor_ = z;
  for (double& width : widths_) width = std::cosh(width);
}

void Branch::set_place(std::span<const double> z) {
  x_ = state_at(z);
  family_.set_parameter(std::exp(z.back()));
}

// The slopes are scaled as at the anchor, so that what the flow conserves stays linear in them.
bool Branch::derivative(double /*t*/, std::span<const double> z, std::span<double> slope) {
  family_.stop.poll();
  const std::size_t size = z.size() - 1;
  set_place(z);
  if (!family_.flow.continued().derivative(0, x_, slope.first(size))) return false;
  for (std::size_t i = 0; i < size; ++i) slope[i] /= widths_[i];
  slope[size] = 0;
  for (std::size_t i = 0; i <= size; ++i) slope[size] += normal_[i] * (z[i] - anchor_[i]);
  return true;
}

Point Branch::linearised(const Place& z, Differences differences) {
  const bool is_central = differences == Differences::central;
  Point point{z, jacobian_of(*this, 0, z, is_central ? std::span<const double>() : residual_)};
  Matrix of_flow(x_.size(), x_.size());
  for (std::size_t i = 0; i < x_.size(); ++i) {
    for (double& entry : point.jacobian.view()[i]) entry *= widths_[i];
    for (std::size_t j = 0; j < x_.size(); ++j) of_flow(i, j) = point.jacobian(i, j) / std::cosh(z[i]);
  }
  if (family_.wider_jacobian) {
    set_place(z);
    of_flow = family_.wider_jacobian(x_, differences);
  }
  point.growth = std::isnan(point.jacobian(0, x_.size())) ? not_a_number : spectral_abscissa(of_flow);
  point.error = point.neutral = neutral_rate(of_flow);
  return point;
}

// A slight growth may be that of a slow mode, or the error of the differences. It is real if two kinds agree.
std::optional<Point> Branch::examine_latest(const Place& z, Differences differences) {
  Point point = linearised(z, Differences::one_sided);
  if (std::isnan(point.growth)) return std::nullopt;
  const bool is_doubtful = point.growth > 0 && point.growth <= point.neutral + 1e-8;
  const bool is_near_zero = std::abs(point.growth) < 100 * point.neutral;
  if (!is_doubtful && !(is_near_zero && differences == Differences::central)) return point;
  Point finer = linearised(z, Differences::central);
  finer.error = std::max(1e-3 * finer.neutral, 2 * std::abs(finer.growth - point.growth));
  return std::isnan(finer.growth) ? point : finer;
}

}  // namespace etasweep::continuation
