// A sorted monomial of degree 2p is its first p factors, which end in some variable j, times p factors from j
// on. So the moments are one matrix product over the points for each j, and none is computed twice.
#include <algorithm>
#include <cmath>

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

/// From entry 1.
void raise_powers(Powers& powers) {
  for (unsigned p = 2; p <= 4; ++p) {
    double* product = powers[p].values().data();
    for (std::size_t j = 0; j < powers[1].rows(); ++j) {
      for (std::size_t row = 0; row < monomial_count(j + 1, p - 1); ++row, product += points_at_once)
        std::ranges::transform(powers[p - 1].view()[row], powers[1].view()[j], product, std::multiplies<>());
    }
  }
}

/// The root that is continuous in the matrix, and treats all fields alike.
Matrix symmetric_root(const Matrix& covariance) {
  auto [values, vectors] = symmetric_spectrum(covariance);
  for (std::size_t a = 0; a < values.size(); ++a) {
    for (std::size_t b = 0; b < values.size(); ++b) vectors(a, b) *= std::pow(std::max(values[b], 0.0), 0.25);
  }
  return vectors * transposed(vectors);
}

class SampledExamples final : public ExampleRule {
 public:
  SampledExamples(const Setup& setup, StopToken stop)
      : setup_(setup),
        stop_(stop),
        K_(setup.K),
        normals_(normal_sample(setup.K + setup.M + 1, sampled_points)),
        outputs_(setup.K + setup.M, points_at_once) {
    for (unsigned p = 1; p <= 4; ++p) {
      rising_[p] = Matrix(monomial_count(K_, p), points_at_once);
      falling_[p] = Matrix(monomial_count(K_ + 1, p), points_at_once);
      for (std::size_t j = 0; p > 1 && j < K_; ++j) add_block(p, j);
    }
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
    for (const Block& block : blocks_) {
      for (std::size_t j = 0; j < block.ranks.size(); ++j)
        moments[block.half_degree][block.ranks[j]] = block.sums.values()[j] / sampled_points;
    }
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

  void show_examples(const Fields& fields, const Matrix& root, std::span<const double> w, std::size_t first) {
    const std::size_t count = outputs_.rows();
    const MutableView normals = normals_.view().column_range(first, points_at_once);
    for (std::size_t a = 0; a < count; ++a) std::ranges::fill(outputs_.view()[a], fields.mean[a]);
    add_product(root, normals.row_range(0, count), outputs_.view());
    const std::span<double> residuals = falling_[1].view()[0];
    std::ranges::transform(normals[count], residuals.begin(), [&](double z) { return setup_.noise * z; });
    for (std::size_t a = 0; a < count; ++a) {
      const std::span<double> g = outputs_.view()[a];
      setup_.form(a).function->apply(g, g.data());
      const double weight = a < K_ ? -w[a] : setup_.v[a - K_];
      for (std::size_t j = 0; j < points_at_once; ++j) residuals[j] += weight * g[j];
      if (a >= K_) continue;
      std::ranges::copy(g, &rising_[1](a, 0));
      std::ranges::copy(g, &falling_[1](K_ - a, 0));
    }
    raise_powers(rising_);
    raise_powers(falling_);
  }

  const Setup& setup_;
  StopToken stop_;
  std::size_t K_;
  Matrix normals_;
  Matrix outputs_;
  Powers rising_;   ///< Of the g_i.
  Powers falling_;  ///< Of r and then the g_i in reverse.
  std::vector<Block> blocks_;
};

}  // namespace

std::unique_ptr<ExampleRule> sampled_examples(const Setup& setup, StopToken stop) {
  return std::make_unique<SampledExamples>(setup, stop);
}

}  // namespace etasweep::online
