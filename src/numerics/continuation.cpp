// Pseudo-arclength continuation (Keller) in z = (asinh x, ln parameter). A fold is then a place like any
// other at which an eigenvalue passes 0, and a branch that leaves for infinity is all but straight.
#include "numerics/continuation.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "core/parameter.hpp"
#include "numerics/linear_algebra.hpp"
#include "numerics/newton.hpp"

namespace etasweep {
namespace {

using Vector = std::vector<double>;

constexpr double accuracy = 1e-7;

/// Of a step in the logarithm of the parameter, lest an unstable stretch be missed, and in any coordinate.
constexpr double longest_rise = 0.22;
constexpr double longest_step = 2;

/// A branch is extrapolated to infinity once a coordinate is beyond this: x is about 1000 there.
constexpr double far_out = 7.6;

/// From here on, where x is 2·10⁶, a later estimate of its limit need not be a better one.
constexpr double rounding_sets_in = 15;

/// It is followed no further than this, where x is 7·10⁸.
constexpr double furthest = 21;

/// How far on either side of a branch's end another is looked for, in the logarithm of the parameter.
constexpr double junction_width = 0.02;

struct Point {
  Vector z;
  Matrix jacobian;     ///< Of dx/dt by z. Its last row is not used.
  double growth = 0;   ///< The spectral abscissa.
  double neutral = 0;  ///< The most that a stable point's may be.

  double level() const { return z.back(); }
  double size() const {
    return std::max(*std::max_element(z.begin(), z.end() - 1), -*std::min_element(z.begin(), z.end() - 1));
  }
  bool is_stable() const { return growth <= neutral; }
};

Vector between(const Vector& from, const Vector& to, double fraction) {
  Vector z(from.size());
  for (std::size_t i = 0; i < z.size(); ++i) z[i] = from[i] + fraction * (to[i] - from[i]);
  return z;
}

double distance(const Vector& a, const Vector& b) {
  double largest = 0;
  for (std::size_t i = 0; i < a.size(); ++i) largest = std::max(largest, std::abs(a[i] - b[i]));
  return largest;
}

/// The flow in z, and as a last equation a plane across the branch.
class Branch final : private OdeSystem {
 public:
  explicit Branch(const FlowFamily& family) : family_(family) {}

  std::optional<Point> examine(const Vector& z) {
    set_anchor(z);
    normal_.resize(z.size());
    residual_.resize(z.size());
    return derivative(0, z, residual_) ? examine_latest(z) : std::nullopt;
  }

  /// The point on the plane through `guess` that is normal to the line from `behind`.
  std::optional<Point> cut(const Vector& guess, const Vector& behind, Matrix jacobian) {
    set_anchor(guess);
    const double length = distance(guess, behind);
    const std::size_t last = guess.size() - 1;
    for (std::size_t i = 0; i < last; ++i) {
      for (double& entry : jacobian.view()[i]) entry /= widths_[i];
    }
    for (std::size_t i = 0; i <= last; ++i) jacobian(last, i) = normal_[i] = (behind[i] - guess[i]) / length;
    Vector z = guess;
    const bool found = find_root(*this, z, residual_, std::move(jacobian), 0.2, family_.stop);
    return found && distance(z, guess) <= 0.25 ? examine_latest(z) : std::nullopt;
  }

  /// The point near `start` that has this level.
  std::optional<Point> at_level(const Point& start, double level) {
    Vector guess = start.z;
    guess.back() = level;
    Vector behind = guess;
    behind.back() -= 1;
    const std::optional<Point> near = examine(guess);
    return near ? cut(guess, behind, near->jacobian) : std::nullopt;
  }

  /// Where stability ends between two points; nothing if they are on different branches. `stable` moves
  /// towards it.
  std::optional<double> find_crossing(Point& stable, Point unstable);

 private:
  void set_anchor(const Vector& z) {
    widths_ = anchor_ = z;
    for (double& width : widths_) width = std::cosh(width);
  }

  void set_place(std::span<const double> z) {
    x_.resize(z.size() - 1);
    std::ranges::transform(z.first(x_.size()), x_.begin(), [](double value) { return std::sinh(value); });
    family_.set_parameter(std::exp(z.back()));
  }

  // The slopes are scaled as at the anchor, so that what the flow conserves stays linear in them.
  bool derivative(double /*t*/, std::span<const double> z, std::span<double> slope) override {
    family_.stop.poll();
    const std::size_t size = z.size() - 1;
    set_place(z);
    if (!family_.flow.derivative(0, x_, slope.first(size))) return false;
    for (std::size_t i = 0; i < size; ++i) slope[i] /= widths_[i];
    slope[size] = 0;
    for (std::size_t i = 0; i <= size; ++i) slope[size] += normal_[i] * (z[i] - anchor_[i]);
    return true;
  }

  std::optional<Point> examine_latest(const Vector& z) {
    Point point{z, jacobian_of(*this, 0, z, residual_)};
    Matrix of_flow(x_.size(), x_.size());
    for (std::size_t i = 0; i < x_.size(); ++i) {
      for (double& entry : point.jacobian.view()[i]) entry *= widths_[i];
      for (std::size_t j = 0; j < x_.size(); ++j) of_flow(i, j) = point.jacobian(i, j) / std::cosh(z[i]);
    }
    if (family_.wider_jacobian) {
      set_place(z);
      of_flow = family_.wider_jacobian(x_);
    }
    point.growth = spectral_abscissa(of_flow);
    point.neutral = neutral_rate(of_flow);
    if (std::isnan(point.growth + point.jacobian(0, x_.size()))) return std::nullopt;
    return point;
  }

  const FlowFamily& family_;
  Vector anchor_, widths_, normal_, x_, residual_;
};

// On the stable side the top mode may be another, slow one. So the secant is drawn through unstable points,
// and the next is sought just short of its root.
std::optional<double> Branch::find_crossing(Point& stable, Point unstable) {
  const double lowest = stable.level();
  const bool has_neutral_mode = stable.growth > -0.1 * stable.neutral;
  const double zero = (has_neutral_mode ? 1 : 0.02) * stable.neutral;
  double estimate = not_a_number;
  double fraction = 0.5;  // Of the way from the unstable point to the stable one.
  for (int attempt = 0, stable_in_a_row = 0; attempt < 20 && stable_in_a_row < 4; ++attempt) {
    std::optional<Point> next = cut(between(unstable.z, stable.z, fraction), stable.z, unstable.jacobian);
    if (!next) return std::nullopt;
    fraction = 0.5;
    stable_in_a_row = next->growth <= zero ? stable_in_a_row + 1 : 0;
    if (stable_in_a_row > 0) {
      stable = std::move(*next);
      continue;
    }
    const Point outer = std::exchange(unstable, std::move(*next));
    if (!(unstable.growth < outer.growth)) continue;
    const double beyond = unstable.growth / (outer.growth - unstable.growth);
    const double earlier =
        std::exchange(estimate, unstable.level() + beyond * (unstable.level() - outer.level()));
    const double share = beyond * distance(unstable.z, outer.z) / distance(unstable.z, stable.z);
    if (unstable.growth < 30 * zero || (share < 1 && std::abs(estimate - earlier) < accuracy))
      return std::max(estimate, lowest);
    if (share < 1) fraction = 0.97 * share;
  }
  return std::nullopt;
}

/// Whether the level falls at `point`, on the way from `behind`. Both sides of a pitchfork's tip are stable.
bool has_turned(const Point& point, const Point& behind) {
  const std::size_t last = point.z.size() - 1;
  Matrix system = point.jacobian;
  for (std::size_t i = 0; i < last; ++i) system(i, i) -= point.neutral * std::cosh(point.z[i]);
  for (std::size_t i = 0; i <= last; ++i) system(last, i) = point.z[i] - behind.z[i];
  Vector tangent(last + 1);
  tangent[last] = 1;
  LinearSolver(std::move(system)).solve(tangent);
  return !(point.level() > behind.level()) || (point.size() < far_out / 2 && tangent[last] < 0);
}

/// The limit of the level along a branch that leaves for infinity, where its slope falls exponentially.
class Asymptote {
 public:
  void add_step(const Point& from, const Point& to) {
    const double length = distance(from.z, to.z);
    const double rise = to.level() - from.level();
    const double decay = std::log(slope_ * length / rise) * 2 / (length + length_);
    const double rest =
        to.size() > far_out && length > 0.1 && decay > 0 ? rise / std::expm1(decay * length) : not_a_number;
    const double change = std::abs(to.level() + rest - latest_);
    latest_ = to.level() + rest;
    slope_ = rise / length;
    length_ = length;
    const bool is_rounded = to.size() > rounding_sets_in;
    const bool improves = change < 0.1 * rest && (!is_rounded || change < least_change_);
    if (improves) std::tie(limit, least_change_) = std::pair(latest_, change);
    is_final = improves ? change < accuracy : limit && is_rounded;
  }

  std::optional<double> limit;
  bool is_final = false;

 private:
  double slope_ = not_a_number;
  double length_ = 0;
  double latest_ = not_a_number;
  double least_change_ = infinity;
};

/// The level at which the branch through `here` ends. `here` becomes its last stable point.
double follow(Branch& branch, OdeSystem& flow, Point& here, double highest) {
  Vector behind = here.z;
  behind.back() -= longest_rise;
  Asymptote asymptote;
  double stretch = 1;  // Of the next step over the last.
  bool has_failed = false;
  for (int attempt = 0; attempt < 1000 && stretch * (here.level() - behind.back()) > accuracy / 10;
       ++attempt) {
    if (asymptote.is_final || here.level() > highest || here.size() > furthest)
      return asymptote.limit.value_or(infinity);
    const Vector guess = between(behind, here.z, 1 + stretch);
    std::optional<Point> next = branch.cut(guess, here.z, here.jacobian);
    if (next && !next->is_stable() && !asymptote.limit) {
      Point nearer = here;
      if (const std::optional<double> level = branch.find_crossing(nearer, *next)) {
        here = std::move(nearer);
        return *level;
      }
    }
    if (!next || !next->is_stable() || has_turned(*next, here) || !flow.accept()) {
      if (asymptote.limit && has_failed) break;
      stretch /= 2;
      has_failed = true;
      continue;
    }
    asymptote.add_step(here, *next);
    const bool nears_zero =
        next->growth < -next->neutral && next->growth > 0.1 * here.growth && next->size() < far_out / 2;
    const double wanted = nears_zero   ? 0.25
                          : has_failed ? 0.7
                                       : std::clamp(std::sqrt(0.05 / distance(next->z, guess)), 0.5, 2.0);
    stretch = std::min(
        {wanted, longest_rise / (next->level() - here.level()), longest_step / distance(next->z, here.z)});
    has_failed = false;
    behind = std::exchange(here, std::move(*next)).z;
  }
  return asymptote.limit.value_or(here.level());
}

/// A branch may end by merging with another that is stable from there on, as at a pitchfork. One that is
/// stable on both sides merely lies nearby.
std::optional<Point> beyond_junction(Branch& branch, const Point& last, double level) {
  const std::optional<Point> after =
      last.size() < far_out ? branch.at_level(last, level + junction_width) : std::nullopt;
  if (!after || !after->is_stable()) return std::nullopt;
  const std::optional<Point> before = branch.at_level(*after, level - junction_width);
  return before && before->is_stable() ? std::nullopt : branch.examine(after->z);
}

}  // namespace

double end_of_stability(const FlowFamily& family, const std::vector<double>& x, double from, double to) {
  Vector z(x.size() + 1, std::log(from));
  std::ranges::transform(x, z.begin(), [](double value) { return std::asinh(value); });
  Branch branch(family);
  double level = z.back();
  for (std::optional<Point> here = branch.examine(z); here && family.flow.accept();
       here = beyond_junction(branch, *here, level)) {
    level = follow(branch, family.flow, *here, std::log(to));
    if (std::isinf(level)) break;
  }
  return std::exp(level);
}

}  // namespace etasweep
