// A sorted monomial of degree 2p is its first p factors, which end in some variable j, times p factors from j
// on. So the moments are one matrix product over the points for each j, and none is computed twice.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "models/activations/normal_rule.hpp"
#include "models/online/theory/example_moments.hpp"
#include "numerics/linear_algebra.hpp"
#include "numerics/normal_sample.hpp"
#include "numerics/product.hpp"

namespace etasweep::online {
namespace {

constexpr std::size_t sampled_points = 4096;
constexpr std::size_t points_at_once = 128;

/// Entry p has a row for each monomial of degree p, by rank, and a column for each point.
using Powers = std::array<Matrix, 5>;

/// Entry 0 multiplies all others. `variables` has a row for each.
void raise_powers(const Matrix& variables, Powers& powers) {
  for (unsigned p = 1; p <= 4; ++p) {
    double* product = powers[p].values().data();
    for (std::size_t j = 0; j < variables.rows(); ++j) {
      const std::span<const double> factor = variables.view()[j];
      for (std::size_t row = 0, rows = monomial_count(j + 1, p - 1); row < rows; ++row)
        product = std::transform(factor.begin(), factor.end(), &powers[p - 1](row, 0), product,
                                 std::multiplies<>());
    }
  }
}

/// Rare large fields make the high moments of unbounded units. So this spreads the points more widely than
/// the fields, and returns the weights that make up for that.
std::vector<double> spread(const Setup& setup, Matrix& normals) {
  const double growth =
      setup.activation->function->growth +
      std::max(setup.activation->function->growth, setup.teacher_activation->function->growth);
  const double variance = 1 + 2 * growth / static_cast<double>(normals.rows());
  std::vector<double> weights(normals.columns());
  for (std::size_t j = 0; j < weights.size(); ++j) {
    double square = 0;
    for (std::size_t a = 0; a < normals.rows(); ++a) square += normals(a, j) * normals(a, j);
    weights[j] = std::exp((1 - variance) * square / 2);
  }
  const double mass = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (double& weight : weights) weight /= mass;
  for (double& value : normals.values()) value *= std::sqrt(variance);
  return weights;
}

/// The root that is continuous in the matrix, and treats all fields alike.
Matrix symmetric_root(const Matrix& covariance) {
  auto [values, vectors] = symmetric_spectrum(covariance);
  for (std::size_t a = 0; a < values.size(); ++a) {
    for (std::size_t b = 0; b < values.size(); ++b) vectors(a, b) *= std::pow(std::max(values[b], 0.0), 0.25);
  }
  return vectors * transposed(vectors);
}

/// The one of the monomials that a permutation of the units takes this to in which their exponents fall.
Monomial first_like(Monomial monomial, const Symmetry& symmetry, std::size_t K) {
  Monomial first;
  const auto raise = [&](std::size_t index, unsigned exponent) {
    for (; exponent > 0; --exponent) first = first * Monomial::variable(index);
  };
  raise(K, monomial.exponent(K));
  for (const Symmetry::Class& each : symmetry.classes()) {
    if (each.members[0][0] >= K) continue;
    std::vector<unsigned> exponents;
    for (const auto& member : each.members) exponents.push_back(monomial.exponent(member[0]));
    std::ranges::sort(exponents, std::greater<>());
    for (std::size_t j = 0; j < exponents.size(); ++j) raise(each.members[j][0], exponents[j]);
  }
  return first;
}

/// Entry p is ⟨g²ᵖ⟩ over one normal field.
std::array<double, 5> even_moments(const Activation& g, double mean, double width) {
  NormalRule rule;
  rule.fit({{{&g, mean, width}}}, 1.5);
  std::vector<double> values = rule.nodes;
  for (double& value : values) value = mean + width * value;
  g.apply(values, values.data());
  std::array<double, 5> moments{};
  for (std::size_t j = 0; j < rule.size(); ++j) {
    double term = rule.weights[j];
    for (double& moment : moments) moment += std::exchange(term, term * values[j] * values[j]);
  }
  return moments;
}

class SampledExamples final : public ExampleRule {
 public:
  SampledExamples(const Setup& setup, const Symmetry& symmetry, StopToken stop)
      : setup_(setup),
        stop_(stop),
        K_(setup.K),
        normals_(normal_sample(setup.K + setup.M + (setup.noise > 0 ? 1 : 0), sampled_points)),
        weights_(spread(setup, normals_)),
        outputs_(setup.K + setup.M, points_at_once),
        of_rising_(K_, points_at_once),
        of_falling_(K_ + 1, points_at_once) {
    for (unsigned p = 0; p <= 4; ++p) {
      rising_[p] = Matrix(monomial_count(K_, p), points_at_once);
      falling_[p] = Matrix(monomial_count(K_ + 1, p), points_at_once);
      for (std::size_t j = 0; p > 1 && j < K_; ++j) add_block(p, j);
      if (p < 2) continue;
      monomials_[p] = monomials(K_ + 1, 2 * p);
      counts_[p].resize(monomials_[p].size());
      for (const Monomial monomial : monomials_[p]) {
        stop.poll();
        ++counts_[p][firsts_[p].emplace_back(first_like(monomial, symmetry, K_).rank())];
      }
    }
    std::ranges::fill(falling_[0].values(), 1);
  }

  void integrate(const OrderParameters& state, ExampleMoments& moments) override {
    const Fields fields = joint_fields(setup_, state);
    const Matrix root = symmetric_root(fields.covariance);
    for (Block& block : blocks_) std::ranges::fill(block.sums.values(), 0);
    for (std::size_t first = 0; first < sampled_points; first += points_at_once) {
      stop_.poll();
      show_examples(fields, root, state.w, first);
      for (Block& block : blocks_) {
        add_product(falling_[block.half_degree].view().row_range(0, block.sums.rows()),
                    transposed(Factor(
                        rising_[block.half_degree].view().row_range(block.first, block.sums.columns()))),
                    block.sums.view());
      }
    }
    write_means(moments);
    rescale_units(fields, moments);
  }

 private:
  struct Block {
    unsigned half_degree;
    std::size_t first;  ///< Of the first halves.
    Matrix sums;        ///< Second halves by first halves.
    std::vector<std::size_t> ranks;
  };

  void add_block(unsigned p, std::size_t j) {
    const std::vector<Monomial> firsts = monomials(j + 1, p);
    const std::vector<Monomial> seconds = monomials(K_ + 1 - j, p);
    const std::size_t first = monomial_count(j, p);
    Block& block = blocks_.emplace_back(Block{p, first, Matrix(seconds.size(), firsts.size() - first)});
    for (const Monomial reversed : seconds) {
      Monomial second;
      for (unsigned factor = 0; factor < p; ++factor)
        second = second * Monomial::variable(K_ - reversed[factor]);
      for (const Monomial each : std::span(firsts).subspan(first))
        block.ranks.push_back((each * second).rank());
    }
  }

  // The points lack the symmetry that the flow counts on, so moments that it makes equal are pooled. Where
  // units all but merge, their errors would outweigh what is left of the difference.
  void write_means(ExampleMoments& moments) const {
    for (unsigned p = 2; p <= 4; ++p) {
      std::vector<double> sums(moments[p].size());
      for (const Block& block : blocks_) {
        for (std::size_t j = 0; block.half_degree == p && j < block.ranks.size(); ++j)
          sums[firsts_[p][block.ranks[j]]] += block.sums.values()[j];
      }
      std::ranges::transform(firsts_[p], moments[p].begin(),
                             [&](std::size_t first) { return sums[first] / counts_[p][first]; });
    }
  }

  // Each g_i is scaled so that its own moment of each degree is exact. That takes most of the error out of
  // the rate at which the moments of w are lost.
  void rescale_units(const Fields& fields, ExampleMoments& moments) const {
    std::array<std::vector<double>, 5> scales;
    scales.fill(std::vector<double>(K_ + 1, 1));
    for (std::size_t i = 0; i < K_; ++i) {
      const std::array<double, 5> exact =
          even_moments(*setup_.activation->function, fields.mean[i], std::sqrt(fields.covariance(i, i)));
      const Monomial square = Monomial::variable(i) * Monomial::variable(i);
      Monomial power = square;
      for (unsigned p = 2; p <= 4; ++p) {
        power = power * square;
        const double ratio = exact[p] / moments[p][power.rank()];
        if (std::isnormal(ratio)) scales[p][i] = std::pow(ratio, 0.5 / p);
      }
    }
    for (unsigned p = 2; p <= 4; ++p) {
      for (std::size_t j = 0; j < monomials_[p].size(); ++j) {
        for (unsigned factor = 0; factor < 2 * p; ++factor)
          moments[p][j] *= scales[p][monomials_[p][j][factor]];
      }
    }
  }

  void show_examples(const Fields& fields, const Matrix& root, std::span<const double> w, std::size_t first) {
    const std::size_t count = outputs_.rows();
    const MutableView normals = normals_.view().column_range(first, points_at_once);
    for (std::size_t a = 0; a < count; ++a) std::ranges::fill(outputs_.view()[a], fields.mean[a]);
    add_product(root, normals.row_range(0, count), outputs_.view());
    const std::span<double> residuals = of_falling_.view()[0];
    std::ranges::transform(normals[normals.rows - 1], residuals.begin(),
                           [&](double z) { return setup_.noise * z; });
    for (std::size_t a = 0; a < count; ++a) {
      const std::span<double> g = outputs_.view()[a];
      setup_.form(a).function->apply(g, g.data());
      const double weight = a < K_ ? -w[a] : setup_.v[a - K_];
      for (std::size_t j = 0; j < points_at_once; ++j) residuals[j] += weight * g[j];
      if (a >= K_) continue;
      std::ranges::copy(g, &of_rising_(a, 0));
      std::ranges::copy(g, &of_falling_(K_ - a, 0));
    }
    std::copy_n(&weights_[first], points_at_once, &rising_[0](0, 0));
    raise_powers(of_rising_, rising_);
    raise_powers(of_falling_, falling_);
  }

  const Setup& setup_;
  StopToken stop_;
  std::size_t K_;
  Matrix normals_;
  std::vector<double> weights_;
  Matrix outputs_;
  Matrix of_rising_;   ///< The g_i.
  Matrix of_falling_;  ///< r, and then the g_i in reverse.
  Powers rising_;      ///< Times the weights.
  Powers falling_;
  std::vector<Block> blocks_;

  // By half the degree and the rank.
  std::array<std::vector<Monomial>, 5> monomials_;
  std::array<std::vector<std::size_t>, 5> firsts_;
  std::array<std::vector<double>, 5> counts_;  ///< Of the monomials that have this one as their first.
};

}  // namespace

std::unique_ptr<ExampleRule> sampled_examples(const Setup& setup, const Symmetry& symmetry, StopToken stop) {
  return std::make_unique<SampledExamples>(setup, symmetry, stop);
}

}  // namespace etasweep::online
