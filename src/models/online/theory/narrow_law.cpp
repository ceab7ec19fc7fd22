// A narrow law of two fast variables. A grid that leaves it room to move cannot resolve it, but it is
// Gaussian to the accuracy that a grid would have. Its mean μ and covariance Σ are those that a step f leaves
// as they are, as in relaxed_variables.cpp. Where it widens, the grid takes over.
#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "models/online/theory/chain_steps.hpp"
#include "models/online/theory/fast_variables.hpp"
#include "models/online/theory/scope.hpp"
#include "numerics/equilibrium.hpp"

namespace etasweep::online {
namespace {

/// Variances, in the scale of each variable. The Gaussian law has an error of about 0.02 times their square.
constexpr double narrow_up_to = 0.07;
constexpr double wide_down_to = 0.05;
constexpr double well_up_to = 0.5;

/// Functions of the variables are interpolated on so many nodes along each axis, this far apart.
constexpr std::size_t side = 5;
constexpr double spacing = 0.15;

using Square = std::array<std::array<double, side>, side>;

/// The coefficients of Lagrange's polynomials for the nodes from −2 to 2.
constexpr Square polynomials = {{{0, 1.0 / 12, -1.0 / 24, -1.0 / 12, 1.0 / 24},
                                 {0, -2.0 / 3, 2.0 / 3, 1.0 / 6, -1.0 / 6},
                                 {1, 0, -5.0 / 4, 0, 1.0 / 4},
                                 {0, 2.0 / 3, 2.0 / 3, -1.0 / 6, -1.0 / 6},
                                 {0, -1.0 / 12, -1.0 / 24, 1.0 / 12, 1.0 / 24}}};

/// The nodes' weights in a Gaussian average. Unlike a Gauss rule they stay smooth where Σ becomes singular.
std::vector<double> gaussian_weights(double xx, double xy, double yy) {
  Square moments{{{1}}};
  const auto lower = [&](int p, int q) { return p < 0 || q < 0 ? 0 : moments[p][q]; };
  std::vector<double> weights(side * side);
  for (int p = 0; p < int{side}; ++p) {
    for (int q = 0; q < int{side}; ++q) {
      if (p > 0) moments[p][q] = (p - 1) * xx * lower(p - 2, q) + q * xy * lower(p - 1, q - 1);
      if (p == 0 && q > 0) moments[p][q] = (q - 1) * yy * lower(0, q - 2);
      for (std::size_t node = 0; node < weights.size(); ++node)
        weights[node] += polynomials[node % side][p] * polynomials[node / side][q] * moments[p][q];
    }
  }
  return weights;
}

/// The unknowns are μ and then Σ₀₀, Σ₁₁ and Σ₀₁, in the scale of each variable.
class NarrowLaw final : public FastVariables, private OdeSystem {
 public:
  NarrowLaw(const Setup& setup, double most_variance, StopToken stop)
      : most_variance_(most_variance),
        inputs_(setup.N),
        fastest_rate_(std::max(setup.eta_w, setup.eta_bias * weight_factor(setup))),
        symmetry_(setup.K + setup.M),
        forces_(setup, symmetry_, stop),
        steps_(setup, {0.8, 1e-10, 3}),
        equilibrium_(*this, stop, {.evaluations = 2000}),
        averages_(side * side, steps_.average_count()) {}

  bool start(const OrderParameters& state) override {
    steps_.set_state(state);
    const auto is_lost = [](double /*time*/, const std::vector<double>& x) {
      return widest(x) > 4 * well_up_to || std::abs(x[1]) > 30;
    };
    const auto mean = [&](std::size_t d) { return steps_.variable(d) / steps_.scale_of(d); };
    return equilibrium_.find({mean(0), mean(1), 0, 0, 0}, is_lost) == Equilibrium::Outcome::stable &&
           settle(state) && is_narrow() && !is_saturated();
  }

  bool settle(const OrderParameters& state) override {
    steps_.set_state(state);
    if (!equilibrium_.follow(overlaps_of(state))) return fail(notes::lost_branch);
    eg_ = ChainSteps::weigh(averages_, weights_, forces_);
    return true;
  }

  /// False once the law is no longer narrow and stable.
  bool keep() override { return is_narrow() && equilibrium_.keep(); }

  const Forces& forces() override { return forces_; }
  const OrderParameters& point() const override { return steps_.state; }

  Observation observe() override {
    const auto variance = [&](std::size_t d) {
      return std::max(equilibrium_.point()[2 + d], 0.0) * steps_.scale_of(d) * steps_.scale_of(d);
    };
    const bool has_w = steps_.is_weight(0);
    Observation seen{steps_.state, std::max(eg_, 0.0), has_w ? variance(0) : 0, variance(has_w ? 1 : 0)};
    if (equilibrium_.slowest_rate() * fastest_rate_ * inputs_ < 100)
      seen.caveats.push_back(notes::long_memory);
    if (widest(equilibrium_.point()) > 1.5 * narrow_up_to) seen.caveats.push_back(notes::gaussian);
    if (most_variance_ == well_up_to) seen.caveats.push_back(notes::confined);
    return seen;
  }

 private:
  static double widest(std::span<const double> x) { return std::max(x[2], x[3]); }
  bool is_narrow() const { return widest(equilibrium_.point()) < most_variance_; }

  /// A saturated unit's bias stands still anywhere, and it takes the grid to tell where it belongs.
  bool is_saturated() const {
    for (std::size_t i = 0; i < forces_.diffusion.rows(); ++i) {
      if (forces_.diffusion(i, i) < 1e-5 * eg_ * steps_.state.w[i] * steps_.state.w[i]) return true;
    }
    return false;
  }

  bool derivative(double /*t*/, std::span<const double> x, std::span<double> slope) override {
    constexpr double area = spacing * spacing;
    weights_ = gaussian_weights(x[2] / area, x[4] / area, x[3] / area);
    std::ranges::fill(slope, 0);
    for (std::size_t node = 0; node < weights_.size(); ++node) {
      const std::array away = {spacing * (static_cast<double>(node % side) - 2),
                               spacing * (std::floor(static_cast<double>(node) / side) - 2)};
      for (const std::size_t d : {0, 1}) steps_.variable(d) = (x[d] + away[d]) * steps_.scale_of(d);
      const auto [f, g, ff, gg, fg] = moments_of(steps_.steps());
      steps_.write_averages(&averages_(node, 0));
      const std::array changes = {f, g, 2 * away[0] * f + ff, 2 * away[1] * g + gg,
                                  away[0] * g + away[1] * f + fg};
      for (std::size_t j = 0; j < slope.size(); ++j) slope[j] += weights_[node] * changes[j] / fastest_rate_;
    }
    for (const std::size_t d : {0, 1}) steps_.variable(d) = x[d] * steps_.scale_of(d);
    return true;
  }

  /// In the order and the scale of the unknowns.
  std::array<double, 5> moments_of(const Steps& steps) const {
    const std::array scales = {1 / steps_.scale_of(0), 1 / steps_.scale_of(1)};
    std::array<double, 5> sums{};
    for (std::size_t j = 0; j < steps.probabilities.size(); ++j) {
      const double f = scales[0] * steps.along[0][j];
      const double g = scales[1] * steps.along[1][j];
      const double p = steps.probabilities[j];
      sums = {sums[0] + p * f, sums[1] + p * g, sums[2] + p * f * f, sums[3] + p * g * g,
              sums[4] + p * f * g};
    }
    return sums;
  }

  double most_variance_;
  double inputs_;
  double fastest_rate_;
  Symmetry symmetry_;
  Forces forces_;
  ChainSteps steps_;
  Equilibrium equilibrium_;
  std::vector<double> weights_;
  Matrix averages_;
  double eg_ = 0;
};

class NarrowOrWide final : public FastVariables {
 public:
  NarrowOrWide(const Setup& setup, StopToken stop) : setup_(setup), stop_(stop) {}

  bool start(const OrderParameters& state) override {
    if (take_gaussian(state, narrow_up_to)) return true;
    const bool has_law = take_grid(state);
    return (has_escaped(has_law) && take_gaussian(state, well_up_to)) || has_law;
  }

  bool settle(const OrderParameters& state) override {
    bool has_law = law_->settle(state);
    if (kept_ && has_escaped(has_law) && take_gaussian(*std::exchange(kept_, {}), well_up_to))
      has_law = law_->settle(state);
    return has_law || fail(law_->failure());
  }

  bool keep() override {
    const Observation seen = law_->observe();
    kept_ = is_on_grid_ && std::isfinite(seen.mean.bias[0]) ? std::optional(seen.mean) : std::nullopt;
    if (!law_->keep()) return take_grid(seen.mean);
    // Only the first unit's variances are at hand, so a failed attempt is repeated once they have fallen.
    const double variance = std::max(seen.w_variance, seen.bias_variance / (bias_scale_ * bias_scale_));
    if (kept_ && variance < next_attempt_ && !take_gaussian(with_finite_biases(seen.mean), narrow_up_to))
      next_attempt_ = 0.8 * variance;
    return true;
  }

  const Forces& forces() override { return law_->forces(); }
  const OrderParameters& point() const override { return law_->point(); }
  Observation observe() override { return law_->observe(); }
  double tolerance() const override { return 1e-5; }
  double noise() const override { return law_->noise(); }

 private:
  /// A free w can take its bias round a barrier that would hold it on a line, so the grid may lose a well
  /// that runs stay in.
  bool has_escaped(bool has_law) {
    return is_on_grid_ && setup_.trains_w() && (!has_law || std::isinf(law_->observe().mean.bias[0]));
  }

  bool take_gaussian(const OrderParameters& state, double most_variance) {
    auto narrow = std::make_unique<NarrowLaw>(setup_, most_variance, stop_);
    if (!narrow->start(state)) return false;
    law_ = std::move(narrow);
    is_on_grid_ = false;
    return true;
  }

  bool take_grid(const OrderParameters& state) {
    law_ = law_on_grid(setup_, stop_);
    is_on_grid_ = true;
    next_attempt_ = wide_down_to;
    return law_->start(state) || fail(law_->failure());
  }

  const Setup& setup_;
  StopToken stop_;
  double bias_scale_ = scale_of_bias(setup_);
  std::unique_ptr<FastVariables> law_;
  bool is_on_grid_ = false;
  std::optional<OrderParameters> kept_;  ///< The latest state on the grid, unless it had drifted off.
  double next_attempt_ = 0;
};

}  // namespace

std::unique_ptr<FastVariables> fast_chain(const Setup& setup, StopToken stop) {
  if (setup.K == 1 && !setup.trains_w()) return law_on_grid(setup, stop);
  return std::make_unique<NarrowOrWide>(setup, stop);
}

}  // namespace etasweep::online
