// The exact law of one or two fast variables, among them a bias. At frozen R and Q they are a Markov chain,
// whose stationary law comes from a transfer operator on a grid. The grid follows the law along the curve.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "models/online/theory/example_atoms.hpp"
#include "models/online/theory/fast_variables.hpp"
#include "numerics/norms.hpp"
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
  double fineness;      ///< Of the rule over the student's fields.
  double least_weight;  ///< Of its nodes.
  std::size_t labels;
  double tolerance;  ///< For the curve.
};

constexpr ChainAccuracy on_a_line{0.125, 41, 161, 1e-8, 40, 1e-13, 1.3, 1e-14, 6, 1e-7};
constexpr ChainAccuracy in_a_plane{0.33, 17, 33, 1e-5, 10, 1e-6, 0.5, 1e-6, 4, 1e-5};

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

/// The distance over which a bias matters. Units with straight sides have no scale but their length.
double scale_of_bias(const Setup& setup) {
  const Activation& g = *setup.activation->function;
  if (g.core == 0 || setup.activation->homogeneity > 0) return std::sqrt(largest_magnitude(setup.T.values()));
  return g.bandwidth > 32 ? 16 / g.bandwidth : 1;
}

class FastChain final : public FastVariables {
 public:
  FastChain(const Setup& setup, StopToken stop)
      : setup_(setup),
        stop_(stop),
        K_(setup.K),
        count_(setup.trains_w() ? 2 : setup.K),
        accuracy_(count_ == 1 ? on_a_line : in_a_plane),
        bias_scale_(scale_of_bias(setup)),
        symmetry_(setup.K + setup.M),
        forces_(setup, symmetry_, stop),
        atoms_(setup, accuracy_.labels) {}

  bool start(const OrderParameters& state) override {
    state_ = state;
    for (std::size_t d = 0; d < count_; ++d)
      kept_[d] = axis_between(d, variable(d) - scale_of(d) / 2, variable(d) + scale_of(d) / 2);
    return settle(state) && keep() && settle(state);
  }

  bool settle(const OrderParameters& state) override {
    state_ = state;
    grid_ = kept_;
    fields_ = joint_fields(setup_, state);
    const Activation& g = *setup_.activation->function;
    atoms_follow_bias_ = K_ == 1 && (!g.kinks.empty() || g.bandwidth * std::sqrt(state.Q(0, 0)) > 60);
    if (!atoms_follow_bias_) {
      std::fill_n(fields_.mean.begin(), K_, 0);
      atoms_.place(fields_, accuracy_.fineness, accuracy_.least_weight);
    }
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
      if (widen(attempt == 0 && fitted_variances_[0] != 0)) continue;
      is_confined_ = leak > drifted_mass && least_leak < confining_mass;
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
  const OrderParameters& point() const override { return state_; }

  Observation observe() override {
    std::array<double, 2> variances{};
    bool has_drifted = false;
    for (std::size_t d = 0; d < count_; ++d) {
      const double side = drift_of(d);
      variable(d) = side == 0 ? law_.means[d] : side * infinity;
      variances[d] = side == 0 ? std::max(law_.variances[d], 0.0) : infinity;
      has_drifted = has_drifted || side != 0;
    }
    Observation seen{state_, std::max(eg_, 0.0), is_weight(0) ? variances[0] : 0,
                     variances[is_weight(0) ? 1 : 0]};
    if (has_drifted) {
      seen.caveats.push_back(notes::drifted);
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
    const double rate = setup_.trains_w() ? std::min(setup_.eta_w, setup_.eta_bias)
                                          : setup_.eta_bias * std::min(1.0, state_.w[0] * state_.w[0]);
    return count_ == 2 && law_.memory * rate > memory_of_wells;
  }

  bool is_weight(std::size_t d) const { return setup_.trains_w() && d == 0; }
  std::size_t unit_of(std::size_t d) const { return K_ == 1 ? 0 : d; }
  double& variable(std::size_t d) { return is_weight(d) ? state_.w[0] : state_.bias[unit_of(d)]; }

  double scale_of(std::size_t d) const { return is_weight(d) ? 1 : bias_scale_; }

  GridAxis axis_between(std::size_t d, double from, double to) const {
    const auto wanted =
        static_cast<std::size_t>(std::ceil((to - from) / (scale_of(d) * accuracy_.spacing))) + 1;
    return {from, to, std::clamp(wanted, accuracy_.least_nodes, accuracy_.most_nodes)};
  }

  bool is_saturated_at(std::size_t d, double bias) const {
    const Activation& g = *setup_.activation->function;
    const double Q = state_.Q(unit_of(d), unit_of(d));
    return !is_weight(d) && pair_averages(g, g, {bias, bias, Q, Q, Q}).slope_slope < accuracy_.least_slopes;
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

  bool is_too_wide() const {
    return std::ranges::any_of(std::array{0U, 1U}, [&](std::size_t d) {
      return grid_[d].to - grid_[d].from > widest_axis * scale_of(d);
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
        if (slightly) return 3 * axis.spacing();
        const double half = (axis.to - axis.from) / 2;
        return is_weight(d) || setup_.activation->function->growth > 0
                   ? half
                   : std::min(half, bias_scale_ + std::sqrt(state_.Q(unit_of(d), unit_of(d))) / 2);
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
    const double output = std::pow(bias_scale_, setup_.activation->function->growth);
    const double room = scale_of(d) * std::clamp(10 * std::sqrt(std::max(eg_, 0.0)) / output, 0.1, 1.0);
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

  /// The error, less its fluctuation with the label, and the units' outputs and slopes at each atom.
  void find_outputs() {
    const std::size_t size = atoms_.size();
    misses_ = atoms_.label_means;
    for (std::size_t i = 0; i < K_; ++i) {
      outputs_[i].resize(size);
      slopes_[i].resize(size);
      const double bias = state_.bias[i];
      const double w = state_.w[i];
      std::ranges::transform(atoms_.means.view()[i], outputs_[i].begin(),
                             [bias](double x) { return x + bias; });
      setup_.activation->function->apply(outputs_[i], outputs_[i].data(), slopes_[i].data());
      for (std::size_t j = 0; j < size; ++j) {
        misses_[j] -= w * outputs_[i][j];
        slopes_[i][j] *= w;
      }
    }
  }

  void set_steps(TransferOperator& chain, std::size_t node) {
    const std::size_t size = atoms_.size();
    for (std::size_t d = 0; d < count_; ++d) {
      steps_[d].resize(atoms_.labels.values().size());
      const double rate = is_weight(d) ? setup_.eta_w : setup_.eta_bias;
      const double decay = is_weight(d) ? setup_.weight_decay_w * state_.w[0] : 0;
      const double* const gains = is_weight(d) ? outputs_[0].data() : slopes_[unit_of(d)].data();
      for (std::size_t q = 0; q < atoms_.labels.rows(); ++q) {
        const double* const labels = &atoms_.labels(q, 0);
        double* const steps = &steps_[d][q * size];
        for (std::size_t j = 0; j < size; ++j)
          steps[j] = rate * (gains[j] * (labels[j] - atoms_.label_means[j] + misses_[j]) - decay);
      }
    }
    chain.set_steps(node, {atoms_.probabilities.values(), {steps_[0].data(), steps_[1].data()}});
  }

  /// Writes eg, and then for each unit its pull and its row of the diffusion.
  void write_averages(double* averages) {
    const std::size_t size = atoms_.size();
    const double* const weights = atoms_.weights().data();
    squares_.resize(size);
    weighted_.resize(size);
    errors_.resize(size);
    for (std::size_t j = 0; j < size; ++j) squares_[j] = misses_[j] * misses_[j] + atoms_.label_variances[j];
    *averages++ = std::transform_reduce(squares_.begin(), squares_.end(), weights, 0.0) / 2;
    for (double& square : squares_) square += setup_.noise * setup_.noise;
    const auto multiply = [](std::span<const double> first, const double* second,
                             std::vector<double>& product) {
      std::transform(first.begin(), first.end(), second, product.begin(), std::multiplies<>());
    };
    const auto sum_with = [](const std::vector<double>& first, std::span<const double> second) {
      return std::transform_reduce(first.begin(), first.end(), second.begin(), 0.0);
    };
    for (std::size_t i = 0; i < K_; ++i) {
      multiply(slopes_[i], weights, weighted_);
      multiply(weighted_, misses_.data(), errors_);
      for (std::size_t a = 0; a < atoms_.means.rows(); ++a) {
        *averages++ = sum_with(errors_, atoms_.means.view()[a]) +
                      (a < K_ ? 0 : sum_with(weighted_, atoms_.covariances.view()[a - K_]));
      }
      multiply(weighted_, squares_.data(), errors_);
      for (std::size_t k = 0; k < K_; ++k) *averages++ = sum_with(errors_, slopes_[k]);
    }
  }

  void solve() {
    TransferOperator chain(grid_);
    Matrix averages(grid_[0].size * grid_[1].size, 1 + K_ * (2 * K_ + setup_.M));
    for (std::size_t node = 0; node < averages.rows(); ++node) {
      stop_.poll();
      variable(0) = grid_[0].at(node % grid_[0].size);
      if (count_ == 2) variable(1) = grid_[1].at(node / grid_[0].size);
      if (atoms_follow_bias_ && (node == 0 || fields_.mean[0] != state_.bias[0])) {
        fields_.mean[0] = state_.bias[0];
        atoms_.place(fields_, 0.7, accuracy_.least_weight);
      }
      find_outputs();
      set_steps(chain, node);
      write_averages(&averages(node, 0));
    }
    law_ = chain.solve();
    for (std::vector<double>& mass : law_.marginals) {
      const auto peak = std::ranges::max_element(mass);
      drop_ringing(peak, mass.end());
      drop_ringing(std::make_reverse_iterator(peak), mass.rend());
    }
    std::size_t column = 0;
    const auto next_mean = [&] {
      double sum = 0;
      for (std::size_t node = 0; node < averages.rows(); ++node)
        sum += law_.weights[node] * averages(node, column);
      ++column;
      return sum;
    };
    for (std::size_t d = 0; d < count_; ++d) variable(d) = law_.means[d];
    eg_ = next_mean();
    for (std::size_t i = 0; i < K_; ++i) {
      std::ranges::generate(forces_.pull.view()[i], next_mean);
      std::ranges::generate(forces_.diffusion.view()[i], next_mean);
    }
  }

  const Setup& setup_;
  StopToken stop_;
  std::size_t K_;
  std::size_t count_;
  ChainAccuracy accuracy_;
  double bias_scale_;
  Symmetry symmetry_;
  Forces forces_;
  ExampleAtoms atoms_;
  bool atoms_follow_bias_ = false;

  ChainGrid kept_;  ///< Where each `settle` begins.
  std::array<double, 2> fitted_means_{}, fitted_variances_{};
  bool stays_confined_ = false;
  ChainGrid grid_;
  bool is_confined_ = false;
  OrderParameters state_;
  Fields fields_;
  StationaryLaw law_;
  double eg_ = 0;

  // At one node, for each atom.
  std::vector<double> misses_, squares_, weighted_, errors_;
  std::array<std::vector<double>, 2> outputs_, slopes_, steps_;  ///< The slopes include w.
};

}  // namespace

std::unique_ptr<FastVariables> fast_chain(const Setup& setup, StopToken stop) {
  return std::make_unique<FastChain>(setup, stop);
}

}  // namespace etasweep::online
