// Pseudo-arclength continuation (Keller). A level is the logarithm of the parameter, and a size the largest
// |asinh x|.
#include "numerics/continuation.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "core/parameter.hpp"
#include "numerics/branch.hpp"
#include "numerics/equilibrium.hpp"
#include "numerics/linear_algebra.hpp"
#include "numerics/rising_sequence.hpp"

namespace etasweep {
namespace continuation {
namespace {

constexpr double accuracy = 1e-7;

/// Two points as near as this differ in a slight growth by its noise alone.
constexpr double narrowest = 1e-5;

/// Of a step in the level, lest an unstable stretch be missed, and in any coordinate.
constexpr double longest_rise = 0.22;
constexpr double longest_step = 2;

/// From this size on, where x is 22, all rates fall as the branch goes outwards, and it is nearly level.
constexpr double flattening = 3.8;

/// From here on, where x is 74, a branch may be on its way to infinity.
constexpr double far_out = 5;

/// From here on, where x is 6·10⁵, rounding spoils the estimates of its limit.
constexpr double rounding_sets_in = 14;

/// So it does once all rates are below 10⁻⁹, as in a unit that is all but silent.
constexpr double least_neutral = 1e-15;

/// It is followed no further than this, where x is 7·10⁸.
constexpr double furthest = 21;

/// How far beyond a branch's end another is looked for, in the level and in any coordinate.
constexpr double junction_rise = 0.02;
constexpr double junction_reach = 0.1;

/// Beside a neutral direction every branch ends at once, and one junction would follow the other.
constexpr int most_junctions = 3;

/// Where the line through the growth of two points passes 0, in steps of the way from the first to the
/// second.
double root_between(const Point& from, const Point& to) { return from.growth / (from.growth - to.growth); }

double level_at_root(const Point& from, const Point& to) {
  return std::lerp(from.level(), to.level(), root_between(from, to));
}

/// Where stability ends between two points; nothing if they are on different branches. Both move towards
/// it. On the stable side the top mode may be another, slow one. So the secant is drawn through unstable
/// points, and the next is sought just short of its root, until the growth is lost in its error.
std::optional<double> find_crossing(Branch& branch, Point& stable, Point& unstable) {
  const double lowest = stable.level();
  double estimate = not_a_number;
  std::optional<double> aim;  // A fraction of the way from the unstable point to the stable one.
  for (int attempt = 0, stable_in_a_row = 0; attempt < 20 && stable_in_a_row < 4; ++attempt) {
    const bool is_slight = unstable.growth < 30 * unstable.neutral;
    if (is_slight && distance(unstable.z, stable.z) < narrowest)
      return std::max(level_at_root(unstable, stable), lowest);
    std::optional<Point> next = branch.cut(between(unstable.z, stable.z, aim.value_or(0.5)), stable.z,
                                           unstable, Differences::central);
    if (!next) return std::nullopt;
    const bool has_hit = std::exchange(aim, {}) && std::abs(next->growth) < 0.1 * unstable.growth;
    if (is_slight && has_hit && (next->is_stable() || next->growth < 0.01 * next->neutral))
      return std::max(level_at_root(unstable, *next), lowest);
    stable_in_a_row = next->is_stable() ? stable_in_a_row + 1 : 0;
    if (stable_in_a_row > 0) {
      stable = std::move(*next);
      continue;
    }
    const Point outer = std::exchange(unstable, std::move(*next));
    if (!(unstable.growth < outer.growth)) continue;
    const double earlier = std::exchange(estimate, level_at_root(outer, unstable));
    const double share =
        (root_between(outer, unstable) - 1) * distance(unstable.z, outer.z) / distance(unstable.z, stable.z);
    if (share < 1 ? std::abs(estimate - earlier) < accuracy : is_slight && stable.growth > 0)
      return std::max(estimate, lowest);
    if (share < 1) aim = 0.97 * share;
  }
  const bool is_joined = unstable.growth < unstable.neutral && distance(unstable.z, stable.z) < 1e-2;
  return is_joined ? std::optional(std::max(level_at_root(unstable, stable), lowest)) : std::nullopt;
}

/// Whether the level falls at `point`, on the way from `behind`. Both sides of a pitchfork's tip are stable.
bool has_turned(const Point& point, const Point& behind) {
  const std::size_t last = point.z.size() - 1;
  Matrix system = point.jacobian;
  for (std::size_t i = 0; i < last; ++i) system(i, i) -= point.neutral * std::cosh(point.z[i]);
  for (std::size_t i = 0; i <= last; ++i) system(last, i) = point.z[i] - behind.z[i];
  std::vector<double> tangent(last + 1);
  tangent[last] = 1;
  LinearSolver(std::move(system)).solve(tangent);
  return !(point.level() > behind.level()) || (point.size() < flattening && tangent[last] < 0);
}

/// The limit of the level along a branch that leaves for infinity. There the level is a power series in some
/// negative power of x, so it is taken at whole sizes.
class Asymptote {
 public:
  void add_step(Branch& branch, const Point& from, const Point& to) {
    if (!coordinate_ || std::abs(to.z[*coordinate_]) < to.size() - 1) {
      coordinate_ = to.largest_coordinate();
      levels_.skip();
    }
    const std::size_t j = *coordinate_;
    const double sign = std::copysign(1.0, to.z[j]);
    if (sign * to.z[j] < std::max(sign * from.z[j], far_out)) *this = {};
    const int first = static_cast<int>(std::max(far_out, std::floor(sign * from.z[j]) + 1));
    for (int size = first; size <= sign * to.z[j] && !is_final(); ++size) {
      const Place guess = between(from.z, to.z, (sign * size - from.z[j]) / (to.z[j] - from.z[j]));
      Place behind = guess;
      behind[j] -= sign;
      const std::optional<Place> z = branch.root(guess, behind, to);
      if (z) {
        levels_.add(z->back());
      } else {
        levels_.skip();
      }
      is_noisy_ = size >= rounding_sets_in || (!z && is_likely());
    }
    is_noisy_ = is_noisy_ || to.neutral < least_neutral;
  }

  std::optional<double> limit() const { return levels_.limit(); }
  bool is_likely() const { return levels_.is_converging(); }
  bool is_final() const { return levels_.is_final() || (is_noisy_ && limit()); }

 private:
  std::optional<std::size_t> coordinate_;
  RisingSequence levels_;
  bool is_noisy_ = false;
};

struct End {
  double level;
  bool may_merge = false;  ///< False if the branch goes on as an unstable one, or to infinity.
};

/// The next step's length over that of the last, which aimed at `guess` and led from `here` to `next`.
double stretch_after(const Point& here, const Place& guess, const Point& next, bool has_failed) {
  const bool nears_zero =
      next.growth < -next.neutral && next.growth > 0.1 * here.growth && next.size() < flattening;
  const double wanted = nears_zero   ? 0.25
                        : has_failed ? 0.7
                                     : std::clamp(std::sqrt(0.05 / distance(next.z, guess)), 0.5, 2.0);
  return std::min(
      {wanted, longest_rise / (next.level() - here.level()), longest_step / distance(next.z, here.z)});
}

/// `point` must be where the flow was last evaluated.
bool accept(const FlowFamily& family, const Point& point) {
  if (!family.flow.accept()) return false;
  if (family.visit) family.visit(std::exp(point.level()), state_at(point.z));
  return true;
}

/// Where the stability of the branch through `here` ends. `here` becomes its last stable point.
End follow(const FlowFamily& family, Branch& branch, Point& here, double highest) {
  Place behind = here.z;
  behind.back() -= longest_rise;
  Asymptote asymptote;
  double stretch = 1;
  int failures = 0;
  for (int attempt = 0; attempt < 1000 && stretch * (here.level() - behind.back()) > accuracy / 10;
       ++attempt) {
    if (asymptote.is_final() || here.level() > highest || here.size() > furthest)
      return {asymptote.limit().value_or(infinity)};
    const Place guess = between(behind, here.z, 1 + stretch);
    std::optional<Point> next = branch.cut(guess, here.z, here);
    if (next && !next->is_stable()) {
      Point nearer = here;
      Point beyond = *next;
      if (const std::optional<double> level = find_crossing(branch, nearer, beyond)) {
        if (family.visit) family.visit(std::exp(*level), state_at(beyond.z));
        here = std::move(nearer);
        return {*level, next->level() < *level + 100 * accuracy};
      }
    }
    if (!next || !next->is_stable() || has_turned(*next, here) || !accept(family, *next)) {
      if (asymptote.is_likely() && failures > 2) break;
      stretch /= 2;
      ++failures;
      continue;
    }
    asymptote.add_step(branch, here, *next);
    stretch = stretch_after(here, guess, *next, std::exchange(failures, 0) > 0);
    behind = std::exchange(here, std::move(*next)).z;
  }
  return asymptote.is_likely() ? End{*asymptote.limit()} : End{here.level(), true};
}

/// A branch may end by merging with another that is stable from there on, as at a pitchfork. Newton's method
/// is at a loss there, but the flow finds it. Far out it is too slow for that: any point would pass for a
/// root.
std::optional<Point> beyond_junction(const FlowFamily& family, Branch& branch, const Point& last) {
  const double level = last.level() + junction_rise;
  family.set_parameter(std::exp(level));
  Equilibrium equilibrium(family.flow, family.stop, {.evaluations = 5000});
  const auto has_left = [&](double /*time*/, const std::vector<double>& x) {
    return distance(place_of(x, level), last.z) > junction_reach;
  };
  if (equilibrium.find(state_at(last.z), has_left) != Equilibrium::Outcome::stable) return std::nullopt;
  std::optional<Point> after = branch.examine(place_of(equilibrium.point(), level));
  return after && after->is_stable() ? after : std::nullopt;
}

}  // namespace
}  // namespace continuation

double end_of_stability(const FlowFamily& family, const std::vector<double>& x, double from, double to) {
  continuation::Branch branch(family);
  continuation::End end{std::log(from)};
  std::optional<continuation::Point> here = branch.examine(continuation::place_of(x, end.level));
  for (int junctions = 0; here && continuation::accept(family, *here); ++junctions) {
    end = continuation::follow(family, branch, *here, std::log(to));
    const bool goes_on =
        end.may_merge && junctions < continuation::most_junctions && here->size() < continuation::far_out;
    here = goes_on ? continuation::beyond_junction(family, branch, *here) : std::nullopt;
  }
  return std::exp(end.level);
}

}  // namespace etasweep
