// The exact law of one or two fast variables, among them a bias. At frozen R and Q they are a Markov chain,
// whose stationary law comes from a transfer operator on a grid. The grid follows the law along the curve.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "models/online/theory/chain_steps.hpp"
#include "models/online/theory/fast_variables.hpp"
#include "numerics/transfer_operator.hpp"

namespace etasweep::online {
namespace {

struct ChainAccuracy {
  double spacing;  ///< The widest, as long as the nodes suffice.
  std::size_t least_nodes;
  std::size_t most_nodes;
  double edge_mass;     ///< The most on the two outer nodes of an axis.
  double reach;         ///< The standard deviations beyond which the weights are only ringing.
  double least_slopes;  ///< The ⟨g′²⟩ at which a unit is saturated.
  ChainSteps::Accuracy atoms;
  double tolerance;  ///< For the curve.
};

constexpr ChainAccuracy on_a_line{0.125, 41, 161, 1e-8, 40, 1e-13, {1.3, 1e-14, 6}, 1e-7};
constexpr ChainAccuracy in_a_plane{0.33, 17, 33, 1e-5, 10, 1e-6, {0.5, 1e-6, 4}, 1e-5};

constexpr double widest_axis = 60;

/// With this much at the end of its axis, a bias has drifted off. But if a smaller grid held all but
/// `confining_mass`, it gets there only over a barrier, and the law is that of the well in which it starts.
constexpr double drifted_mass = 0.3;
constexpr double confining_mass = 0.01;

/// The memory, times the fast rate, from which two variables are taken to have several wells. One well with
/// an ordinary curvature gives 1 to 100.
constexpr double memory_of_wells = 2000;

/// A true law is positive. Once a small tail has changed its sign, the rest of it is the grid's ringing.
template <class Iterator>
void drop_ringing(Iterator peak, Iterator end) {
  const Iterator first = std::find_if(peak, end, [](double mass) { return mass < 0; });
  const double rest =
      std::accumulate(first, end, 0.0, [](double sum, double mass) { return sum + std::abs(mass); });
  if (rest < confining_mass) std::fill(first, end, 0);
}

class FastChain final : public FastVariables {
 public:
  FastChain(const Setup& setup, StopToken stop)
      : setup_(setup),
        stop_(stop),
        K_(setup.K),
        count_(setup.trains_w() ? 2 : setup.K),
        accuracy_(count_ == 1 ? on_a_line : in_a_plane),
        symmetry_(setup.K + setup.M),
        forces_(setup, symmetry_, stop),
        steps_(setup, accuracy_.atoms) {}

  bool start(const OrderParameters& state) override {
    steps_.state = state;
    for (std::size_t d = 0; d < count_; ++d)
      kept_[d] = axis_between(d, steps_.variable(d) - steps_.scale_of(d) / 2,
                              steps_.variable(d) + steps_.scale_of(d) / 2);
    return settle(state) && keep() && settle(state);
  }

  bool settle(const OrderParameters& state) override {
    steps_.set_state(state);
    grid_ = kept_;
    is_confined_ = stays_confined_;
    ChainGrid tightest;
    double least_leak = confining_mass;
    for (int attempt = 0; attempt < 24 && !is_too_wide(); ++attempt) {
      solve();
      if (!std::isfinite(eg_)) break;
      const double leak = largest_edge_mass();
      is_confined_ = is_confined_ && leak < confining_mass && leak > accuracy_.edge_mass;
      if (leak < least_leak) std::tie(tightest, least_leak) = std::pair(grid_, leak);
      if (is_confined_) return true;
      if (has_died() && least_leak >= confining_mass) return take_dead_limit();
      if (!has_died() && widen(attempt == 0 && fitted_variances_[0] != 0)) continue;
      is_confined_ = leak > drifted_mass && least_leak < confining_mass;
      if (!is_confined_ && is_widest_weight(0) && leak > accuracy_.edge_mass) break;
      if (!is_confined_) return true;
      grid_ = tightest;
      solve();
      return true;
    }
    return fail(notes::no_law);
  }

  bool keep() override {
    for (std::size_t d = 0; d < count_; ++d) {
      if (is_confined_) {
        kept_[d] = grid_[d];
      } else if (is_outdated(d)) {
        kept_[d] = fitted_axis(d);
        fitted_means_[d] = law_.means[d];
        fitted_variances_[d] = law_.variances[d];
      }
    }
    stays_confined_ = is_confined_;
    return true;
  }

  const Forces& forces() override { return forces_; }
  const OrderParameters& point() const override { return steps_.state; }

  Observation observe() override {
    std::array<double, 2> variances{};
    bool has_drifted = false;
    for (std::size_t d = 0; d < count_; ++d) {
      const double side = drift_of(d);
      steps_.variable(d) = side == 0 ? law_.means[d] : side * infinity;
      variances[d] = side == 0 ? std::max(law_.variances[d], 0.0) : infinity;
      has_drifted = has_drifted || side != 0;
    }
    Observation seen{steps_.state, std::max(eg_, 0.0), steps_.is_weight(0) ? variances[0] : 0,
                     variances[steps_.is_weight(0) ? 1 : 0]};
    if (has_drifted) {
      seen.caveats.push_back(notes::drifted);
      if (has_died()) seen.mean.w[0] = seen.w_variance = not_a_number;
      if (has_died()) seen.caveats.push_back(notes::dead);
      if (K_ == 2) seen.caveats.push_back(notes::wells);  // Either unit may be the one.
    } else if (is_confined_) {
      seen.caveats.push_back(notes::confined);
    } else if (has_wells()) {
      seen.caveats.push_back(notes::wells);
    } else if (largest_edge_mass() > confining_mass) {
      seen.caveats.push_back(notes::lingers);
    } else if (law_.memory > setup_.N / 100) {
      seen.caveats.push_back(notes::long_memory);
    }
    return seen;
  }

  double tolerance() const override { return accuracy_.tolerance; }

  // A law with wells, or one that reaches a saturated unit, depends on its grid in the third digit, and so
  // jumps with each refit.
  double noise() const override {
    return has_wells() || largest_edge_mass() > confining_mass ? 10 * accuracy_.tolerance : 0;
  }

 private:
  bool has_wells() const {
    const double rate = setup_.trains_w()
                            ? std::min(setup_.eta_w, setup_.eta_bias)
                            : setup_.eta_bias * std::min(1.0, steps_.state.w[0] * steps_.state.w[0]);
    return count_ == 2 && law_.memory * rate > memory_of_wells;
  }

  GridAxis axis_between(std::size_t d, double from, double to) const {
    const auto wanted =
        static_cast<std::size_t>(std::ceil((to - from) / (steps_.scale_of(d) * accuracy_.spacing))) + 1;
    return {from, to, std::clamp(wanted, accuracy_.least_nodes, accuracy_.most_nodes)};
  }

  bool is_saturated_at(std::size_t d, double bias) const {
    const Activation& g = *setup_.activation->function;
    const double Q = steps_.state.Q(steps_.unit_of(d), steps_.unit_of(d));
    return !steps_.is_weight(d) &&
           pair_averages(g, g, {bias, bias, Q, Q, Q}).slope_slope < accuracy_.least_slopes;
  }

  double reach_of(std::size_t d) const { return accuracy_.reach * std::sqrt(std::abs(law_.variances[d])); }

  double edge_mass(std::size_t d, bool upper) const {
    const double distance = std::abs((upper ? grid_[d].to : grid_[d].from) - law_.means[d]);
    if (distance > reach_of(d) + 4 * grid_[d].spacing()) return 0;
    const std::span<const double> mass = law_.marginals[d];
    const auto edge = upper ? mass.last(2) : mass.first(2);
    return std::abs(edge[0]) + std::abs(edge[1]);
  }

  /// ±1 if a bias has gone to that end of its axis, which `settle` allows only where its unit is saturated.
  double drift_of(std::size_t d) const {
    return edge_mass(d, true) > drifted_mass ? 1 : edge_mass(d, false) > drifted_mass ? -1 : 0;
  }

  double largest_edge_mass() const {
    double largest = 0;
    for (std::size_t d = 0; d < count_; ++d)
      largest = std::max({largest, edge_mass(d, false), edge_mass(d, true)});
    return largest;
  }

  /// Whether the bias of a unit with a fast w has gone where its output vanishes. No width then holds that w.
  bool has_died() const {
    const double side = steps_.is_weight(0) ? drift_of(1) : 0;
    return side != 0 && is_saturated_at(1, side > 0 ? grid_[1].to : grid_[1].from) &&
           std::abs(setup_.activation->function->at(side * saturated_bias)[0]) < 1e-9;
  }

  bool take_dead_limit() {
    steps_.variable(1) = drift_of(1) * saturated_bias;
    Matrix averages(1, steps_.average_count());
    steps_.steps();
    steps_.write_averages(&averages(0, 0));
    eg_ = ChainSteps::weigh(averages, std::array{1.0}, forces_);
    return true;
  }

  /// Such an axis waits for the bias, which may yet end the matter.
  bool is_widest_weight(std::size_t d) const {
    return steps_.is_weight(d) && grid_[d].to - grid_[d].from > widest_axis / 2;
  }

  bool is_too_wide() const {
    return std::ranges::any_of(std::array{0U, 1U}, [&](std::size_t d) {
      return grid_[d].to - grid_[d].from > widest_axis * steps_.scale_of(d);
    });
  }

  /// False if the law lies well within the grid. A slight widening keeps the nodes that there are, and so
  /// hardly changes the equations of motion in the middle of a step.
  bool widen(bool slightly) {
    bool has_changed = false;
    for (std::size_t d = 0; d < count_; ++d) {
      const GridAxis axis = grid_[d];
      const auto growth = [&](bool upper, double edge) {
        if (edge_mass(d, upper) <= accuracy_.edge_mass || is_saturated_at(d, edge)) return 0.0;
        if (is_widest_weight(d)) return 0.0;
        if (slightly) return 3 * axis.spacing();
        const double half = (axis.to - axis.from) / 2;
        return steps_.is_weight(d) || setup_.activation->function->growth > 0
                   ? half
                   : std::min(half, steps_.scale_of(d) +
                                        std::sqrt(steps_.state.Q(steps_.unit_of(d), steps_.unit_of(d))) / 2);
      };
      const double below = growth(false, axis.from);
      const double above = growth(true, axis.to);
      if (below + above == 0) continue;
      grid_[d] = axis_between(d, axis.from - below, axis.to + above);
      if (slightly) grid_[d].size = axis.size + std::lround((below + above) / axis.spacing());
      has_changed = true;
    }
    return has_changed;
  }

  /// Each change of an axis is a small jump in the equations of motion, and the ringing of one grid may ask
  /// for another and back again. So an axis stays as long as the law does.
  bool is_outdated(std::size_t d) const {
    const double shift = law_.means[d] - fitted_means_[d];
    const double variance = law_.variances[d];
    return grid_[d] != kept_[d] || !(shift * shift < 0.1 * variance) ||
           !(std::abs(variance - fitted_variances_[d]) < 0.2 * variance);
  }

  /// The span of the law with a margin, and with room for its mean to move. Small changes are not made.
  GridAxis fitted_axis(std::size_t d) const {
    const GridAxis& axis = grid_[d];
    const std::vector<double>& mass = law_.marginals[d];
    const auto tail = [&](auto from, auto to) {
      double sum = 0;
      const auto end = std::find_if(
          from, to, [&](double each) { return (sum += std::abs(each)) > accuracy_.edge_mass / 4; });
      return static_cast<double>(end - from) * axis.spacing();
    };
    const double output = std::pow(steps_.scale_of(count_ - 1), setup_.activation->function->growth);
    const double room =
        steps_.scale_of(d) * std::clamp(10 * std::sqrt(std::max(eg_, 0.0)) / output, 0.1, 1.0);
    const double width = axis.to - axis.from;
    const double margin = std::max(3 * axis.spacing(), 0.06 * width);
    const auto moved = [&](double edge, double wanted) {
      const bool goes_outwards = std::abs(wanted - law_.means[d]) > std::abs(edge - law_.means[d]);
      return std::abs(wanted - edge) < 0.05 * width || (goes_outwards && is_saturated_at(d, edge)) ? edge
                                                                                                   : wanted;
    };
    const double mean = law_.means[d];
    const auto extent = [&](double held) {
      return std::max(room, std::min(held + margin, 1.6 * reach_of(d)));
    };
    return axis_between(d, moved(axis.from, mean - extent(mean - axis.from - tail(mass.begin(), mass.end()))),
                        moved(axis.to, mean + extent(axis.to - mean - tail(mass.rbegin(), mass.rend()))));
  }

  void solve() {
    TransferOperator chain(grid_);
    Matrix averages(grid_[0].size * grid_[1].size, steps_.average_count());
    for (std::size_t node = 0; node < averages.rows(); ++node) {
      stop_.poll();
      steps_.variable(0) = grid_[0].at(node % grid_[0].size);
      if (count_ == 2) steps_.variable(1) = grid_[1].at(node / grid_[0].size);
      chain.set_steps(node, steps_.steps());
      steps_.write_averages(&averages(node, 0));
    }
    law_ = chain.solve();
    for (std::vector<double>& mass : law_.marginals) {
      const auto peak = std::ranges::max_element(mass);
      drop_ringing(peak, mass.end());
      drop_ringing(std::make_reverse_iterator(peak), mass.rend());
    }
    for (std::size_t d = 0; d < count_; ++d) steps_.variable(d) = law_.means[d];
    eg_ = ChainSteps::weigh(averages, law_.weights, forces_);
  }

  const Setup& setup_;
  StopToken stop_;
  std::size_t K_;
  std::size_t count_;
  ChainAccuracy accuracy_;
  Symmetry symmetry_;
  Forces forces_;
  ChainSteps steps_;

  ChainGrid kept_;  ///< Where each `settle` begins.
  std::array<double, 2> fitted_means_{}, fitted_variances_{};
  bool stays_confined_ = false;
  ChainGrid grid_;
  bool is_confined_ = false;
  StationaryLaw law_;
  double eg_ = 0;
};

}  // namespace

std::unique_ptr<FastVariables> law_on_grid(const Setup& setup, StopToken stop) {
  return std::make_unique<FastChain>(setup, stop);
}

}  // namespace etasweep::online
