#include "numerics/equilibrium.hpp"

#include <algorithm>
#include <cmath>

#include "numerics/lagrange.hpp"
#include "numerics/linear_algebra.hpp"
#include "numerics/newton.hpp"
#include "numerics/norms.hpp"

namespace etasweep {

bool Equilibrium::solve(const std::vector<double>& guess, Matrix jacobian, double reach) {
  x_ = guess;
  return find_root(flow_.continued(), x_, residual_, std::move(jacobian), reach, stop_);
}

Equilibrium::Outcome Equilibrium::find(std::vector<double> start, const Goal& is_far_enough) {
  is_spent_ = is_stuck_ = false;
  drifted_ = 0;
  setting_.clear();
  OdeSolver solver(flow_, start,
                   {.tolerance = 1e-8,
                    .resting_tolerance = 1e-10,
                    .implicit_allowance = 300,
                    .loosest_tolerance = 5e-6,
                    .steps_between_reviews = 25,
                    .max_evaluations = std::min<std::uint64_t>(limits_.evaluations, 50'000),
                    .stop = stop_});
  std::vector<double> x = std::move(start);
  double pace = infinity;  // The distance that the latest step's speed would cover in all the time so far.
  // Newton's method finds any root, so it only finishes what the flow has all but done.
  const int last_doubling = 36 + std::ilogb(1 + limits_.slowest_time);
  for (int doubling = 0; doubling <= last_doubling && std::isfinite(solver.time()); ++doubling) {
    const double earlier_size = largest_magnitude(x);
    const double earlier_time = solver.time();
    const double earlier_pace = pace;
    bool goes_on = true;
    while (goes_on && solver.time() < std::ldexp(1, doubling)) {
      const double before = solver.time();
      is_stuck_ = !solver.step();
      goes_on = !is_stuck_ && !(is_far_enough && is_far_enough(solver.time(), solver.state()));
      pace = relative_distance(solver.state(), x) / (1 - before / solver.time());
      x = solver.state();
    }
    if (!goes_on || solver.time() > earlier_time) {  // One step can span several doublings.
      const double power =
          std::log(largest_magnitude(x) / earlier_size) / std::log(solver.time() / earlier_time);
      drifted_ = goes_on && power > 0.26 && power < 1.32 ? drifted_ + 1 : 0;
    }
    if (!goes_on || (is_drifting() && largest_magnitude(x) > limits_.drift)) break;
    const bool may_be_near =
        pace <= std::clamp(earlier_pace, 1e-6, 0.02) && solver.time() >= 100 * limits_.slowest_time;
    if (!may_be_near || !solve(x, jacobian_of(flow_.continued(), 0, x), 1e-3)) continue;
    if (keep()) return Outcome::stable;
    if (relative_distance(x_, x) < 1e-7) return Outcome::unstable;
  }
  x_ = x;
  is_spent_ = solver.is_spent();
  return Outcome::none;
}

// Lagrange's polynomial through the kept roots, over the place of each setting along the line of the last
// two. Along a neutral direction nothing would correct it, and its errors would feed on each other.
std::vector<double> Equilibrium::predicted() const {
  const Root& last = kept_.back();
  if (kept_.size() < 2 || setting_.empty() || has_neutral_mode_) return last.x;
  const std::vector<double>& behind = kept_.end()[-2].setting;
  const auto place_of = [&](const std::vector<double>& setting) {
    double sum = 0;
    for (std::size_t i = 0; i < setting.size(); ++i)
      sum += (setting[i] - last.setting[i]) * (last.setting[i] - behind[i]);
    return sum;
  };
  std::vector<double> places(kept_.size());
  std::ranges::transform(kept_, places.begin(), place_of, &Root::setting);
  const double place = place_of(setting_);
  std::vector<double> x = last.x;
  for (std::size_t k = 0; k + 1 < kept_.size(); ++k) {
    const double weight = lagrange_weight(places, k, place);
    if (!(places[k] < places[k + 1] && std::abs(weight) < 100)) return last.x;
    for (std::size_t i = 0; i < x.size(); ++i) x[i] += weight * (kept_[k].x[i] - last.x[i]);
  }
  return x;
}

bool Equilibrium::follow(std::span<const double> setting) {
  constexpr double reach = 0.2;
  setting_.assign(setting.begin(), setting.end());
  const std::vector<double>& last = kept_.back().x;
  const std::vector<double> guess = predicted();
  if (guess != last && relative_distance(guess, last) < reach && solve(guess, jacobian_, reach / 4))
    return true;
  if (solve(last, jacobian_, reach)) return true;
  // An interpolation goes back into the latest step, whose stages were found from the root before it.
  if (!before_last_.empty() && solve(before_last_, jacobian_, reach)) return true;
  // Along a narrow valley the kept Jacobian may be too old, even for a point that the flow has passed.
  const std::vector<double>& start = relative_distance(guess, last) < 1 ? guess : last;
  residual_.resize(start.size());
  return flow_.continued().derivative(0, start, residual_) &&
         solve(start, jacobian_of(flow_.continued(), 0, start, residual_), reach / 4);
}

/// The Jacobian changes about as much as its arguments do.
bool Equilibrium::is_surely_stable() const {
  if (setting_.empty() || setting_.size() != checked_.setting.size()) return false;
  const double moved =
      std::max(relative_distance(x_, checked_.x), relative_distance(setting_, checked_.setting));
  return moved < std::min(0.02, 0.1 * margin_);
}

bool Equilibrium::keep() {
  if (!is_surely_stable()) {
    Matrix jacobian = jacobian_of(flow_.continued(), 0, x_, residual_);
    const std::vector<double> rates = eigenvalue_real_parts(jacobian);
    const double neutral = neutral_rate(jacobian);
    if (rates.empty() || !(rates.front() <= neutral)) return false;
    const auto slowest = std::ranges::find_if(rates, [&](double rate) { return rate < -0.01 * neutral; });
    has_neutral_mode_ = slowest != rates.begin();
    slowest_rate_ = slowest == rates.end() ? 0 : -*slowest;
    margin_ = slowest == rates.end() ? 0 : *slowest / rates.back();
    checked_ = {setting_, x_};
    jacobian_ = std::move(jacobian);
  }
  before_last_ = kept_.empty() || setting_.empty() ? std::vector<double>() : kept_.back().x;
  if (!kept_.empty() && (setting_.empty() || kept_.back().setting.empty())) kept_.clear();
  if (kept_.size() == 4) kept_.erase(kept_.begin());
  kept_.push_back({setting_, x_});
  return true;
}

}  // namespace etasweep
