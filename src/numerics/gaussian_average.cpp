#include "numerics/gaussian_average.hpp"

#include <algorithm>
#include <bit>
#include <bitset>
#include <cmath>
#include <numbers>

#include "core/error.hpp"
#include "numerics/orthant.hpp"

namespace etasweep {
namespace {

constexpr std::size_t max_factors = 8;
constexpr std::size_t max_gates = 4;

/// The least share of its variance that a field keeps to itself. It decides ties between equal fields.
constexpr long double least_own_variance = 1e-14L;

using Variables = std::array<NormalVariable, max_factors + max_gates>;

constexpr bool has(unsigned set, std::size_t member) { return (set >> member & 1U) != 0; }

/// Gives each chosen field a direction, by Cholesky's method with the largest pivot first.
void embed(const Fields& fields, std::span<const std::size_t> chosen, long double least_share,
           Variables& variables) {
  const std::size_t count = chosen.size();
  std::array<long double, max_factors> unexplained{};
  for (std::size_t a = 0; a < count; ++a) {
    variables[a] = {.mean = fields.mean[chosen[a]], .direction = {}};
    unexplained[a] = fields.covariance(chosen[a], chosen[a]);
  }
  unsigned placed = 0;
  for (std::size_t column = 0; column < count; ++column) {
    std::size_t pivot = std::countr_one(placed);
    for (std::size_t a = pivot + 1; a < count; ++a) {
      if (!has(placed, a) && unexplained[a] > unexplained[pivot]) pivot = a;
    }
    placed |= 1U << pivot;
    const long double least = least_share * fields.covariance(chosen[pivot], chosen[pivot]);
    const long double length = std::sqrt(std::max({unexplained[pivot], least, 0.0L}));
    variables[pivot].direction[column] = length;
    for (std::size_t a = 0; a < count && unexplained[pivot] > least; ++a) {
      if (has(placed, a)) continue;
      const long double shared =
          fields.covariance(chosen[a], chosen[pivot]) - covariance(variables[a], variables[pivot], column);
      const long double entry = std::clamp(shared / length, -length, length);
      variables[a].direction[column] = entry;
      unexplained[a] -= entry * entry;
    }
  }
}

class Product {
 public:
  Product(const Fields& fields, std::span<const GatedFactor> factors) {
    std::array<std::size_t, max_factors> chosen{};
    bool sharp = false;
    for (const GatedFactor& factor : factors) {
      const std::size_t variable =
          std::find(chosen.begin(), chosen.begin() + count_, factor.field) - chosen.begin();
      if (variable == count_) chosen[count_++] = factor.field;
      if (factor.linear) linear_[linear_count_++] = variable;
      if (factor.gate != Gate::none) add_gate({variable, factor.gate, factor.smoothing});
      sharp = sharp || (factor.gate != Gate::none && factor.smoothing == 0);
    }
    Law& whole = laws_[0];
    embed(fields, std::span(chosen).first(count_), sharp ? least_own_variance : 0, whole.variables);
    for (std::size_t j = 0; j < gate_count_; ++j) {
      if (gates_[j].smoothing == 0) continue;
      whole.variables[count_] = whole.variables[gates_[j].variable];
      whole.variables[count_].direction[count_] = std::sqrt(static_cast<long double>(gates_[j].smoothing));
      gates_[j].variable = count_++;
    }
    whole.density = 1;
  }

  double average() {
    unsigned deltas = 0;
    for (std::size_t j = 0; j < gate_count_; ++j) {
      if (gates_[j].gate != Gate::delta) continue;
      deltas |= 1U << j;
      const auto linear = std::span(linear_).first(linear_count_);
      if (std::find(linear.begin(), linear.end(), gates_[j].variable) != linear.end()) return 0;  // z δ(z).
    }
    return static_cast<double>(moment(deltas, (1U << linear_count_) - 1));
  }

 private:
  struct GateOn {
    std::size_t variable;
    Gate gate;
    double smoothing;
  };

  /// The law given that the variables of a set of gates are 0, and their joint density there.
  struct Law {
    Variables variables;
    long double density;
  };

  void add_gate(const GateOn& added) {
    for (std::size_t j = 0; j < gate_count_; ++j) {
      const GateOn& known = gates_[j];
      const bool sharp_steps =
          known.gate == Gate::step && added.gate == Gate::step && known.smoothing + added.smoothing == 0;
      if (sharp_steps && known.variable == added.variable) return;  // θ² = θ.
    }
    require(gate_count_ < max_gates, "a Gaussian average has at most four gates");
    gates_[gate_count_++] = added;
  }

  const Law& law(unsigned pinned) {
    if (has(known_laws_, pinned)) return laws_[pinned];
    const Law& wider = law(pinned & (pinned - 1));
    const NormalVariable& zero = wider.variables[gates_[std::countr_zero(pinned)].variable];
    const long double variance = covariance(zero, zero, count_);
    Law& narrow = laws_[pinned];
    known_laws_ |= 1U << pinned;
    narrow.density = 0;
    std::copy_n(wider.variables.begin(), count_, narrow.variables.begin());
    if (variance == 0) return narrow;
    const double exponential = std::exp(static_cast<double>(-zero.mean * zero.mean / (2 * variance)));
    narrow.density = wider.density * exponential / std::sqrt(2 * std::numbers::pi_v<long double> * variance);
    for (std::size_t a = 0; a < count_; ++a) condition(narrow.variables[a], zero, variance, count_);
    return narrow;
  }

  double average_open_gates(unsigned pinned) {
    std::array<NormalVariable, max_gates> open;
    std::size_t open_count = 0;
    std::array<SignFactor, max_gates> factors;
    double weight = 1;
    for (std::size_t j = 0; j < gate_count_; ++j) {
      if (has(pinned, j)) continue;
      NormalVariable z = law(pinned).variables[gates_[j].variable];
      const long double length = std::sqrt(covariance(z, z, count_));
      if (length == 0) {
        weight *= z.mean > 0 ? 1 : 0;  // Only a step can lack smoothing; θ(0) = 0.
        continue;
      }
      z.mean /= length;
      for (std::size_t i = 0; i < count_; ++i) z.direction[i] /= length;
      const bool is_step = gates_[j].gate == Gate::step;
      if (is_step) weight /= 2;
      factors[open_count] = {&open[open_count], is_step ? 1.0 : 0.0};
      open[open_count++] = z;
    }
    return weight * sign_moment(std::span(factors).first(open_count), count_);
  }

  /// The average with the gates in `pinned` replaced by deltas, and only the linear factors in `linear`.
  long double moment(unsigned pinned, unsigned linear) {
    const unsigned place = linear << gate_count_ | pinned;
    if (!known_moments_[place]) {
      moments_[place] = new_moment(pinned, linear);
      known_moments_[place] = true;
    }
    return moments_[place];
  }

  /// Stein's lemma: ⟨z F⟩ = ⟨z⟩⟨F⟩ + Σ cov(z, u) ⟨∂F/∂u⟩.
  long double new_moment(unsigned pinned, unsigned linear) {
    const Law& given = law(pinned);
    if (given.density == 0) return 0;
    if (linear == 0) return given.density * average_open_gates(pinned);
    const NormalVariable& z = given.variables[linear_[std::countr_zero(linear)]];
    const unsigned rest = linear & (linear - 1);
    long double sum = z.mean == 0 ? 0 : z.mean * moment(pinned, rest);
    for (std::size_t b = 0; b < linear_count_; ++b) {
      if (!has(rest, b)) continue;
      const long double tie = covariance(z, given.variables[linear_[b]], count_);
      if (tie != 0) sum += tie * moment(pinned, rest & ~(1U << b));
    }
    for (std::size_t j = 0; j < gate_count_; ++j) {
      if (has(pinned, j)) continue;
      const long double tie = covariance(z, given.variables[gates_[j].variable], count_);
      const int jump = gates_[j].gate == Gate::sign ? 2 : 1;
      if (tie != 0) sum += jump * tie * moment(pinned | 1U << j, rest);
    }
    return sum;
  }

  std::size_t count_ = 0;  ///< Of variables, and so of dimensions: the fields, then the smoothed gates.
  std::array<std::size_t, max_factors> linear_{};
  std::size_t linear_count_ = 0;
  std::array<GateOn, max_gates> gates_{};
  std::size_t gate_count_ = 0;
  std::array<Law, 1U << max_gates> laws_;  ///< By the set of pinned gates; filled on demand.
  unsigned known_laws_ = 1;
  std::array<long double, 1U << (max_factors + max_gates)> moments_;  ///< Likewise.
  std::bitset<1U << (max_factors + max_gates)> known_moments_;
};

}  // namespace

double gaussian_average(const Fields& fields, std::span<const GatedFactor> factors) {
  require(factors.size() <= max_factors, "a Gaussian average has at most eight factors");
  return Product(fields, factors).average();
}

}  // namespace etasweep
