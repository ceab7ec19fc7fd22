// On a file, the covariance M of the weights reproduces itself where
//
//     M = W o (1/P) sum_i (z_i^T M z_i) z_i z_i^T,        W = share G / (1 + share G lambda lambda^T),
//
// with the noise response G and products entry by entry (Mulayoff and Michaeli 2024, without momentum). On
// the numbers q_i = z_i^T M z_i this is a symmetric map K, and its top eigenvalue decides. Only W depends on
// the rate. So for a few vectors q, the sums S(q) = (1/P) sum q_i z_i z_i^T give K's projection at any rate
// without a pass over the file. Each refinement adds a residual to these vectors, as in the nonlinear Arnoldi
// method, and takes two symmetric products.
#include <numbers>
#include <stdexcept>

#include "models/sgd/theory/variance_growth.hpp"
#include "numerics/linear_algebra.hpp"

namespace etasweep::sgd {
namespace {

Vector combination(const std::vector<Vector>& vectors, const Matrix& coefficients, std::size_t column) {
  Vector sum(vectors[0].size());
  for (std::size_t a = 0; a < vectors.size(); ++a)
    add_multiple(coefficients(a, column), vectors[a], sum.data());
  return sum;
}

class TableGrowth final : public VarianceGrowth {
 public:
  TableGrowth(const LinearStep& step, const Eigenbasis& basis, double share, StopToken stop)
      : VarianceGrowth(step, basis.eigenvalues().back(), basis.eigenvalues().front()),
        basis_(basis),
        share_(share),
        stop_(stop),
        weights_(padded(basis.rank() * (basis.rank() + 1) / 2)) {
    const std::size_t rows = basis.examples().inputs.rows;
    Vector ones(padded(rows));
    std::fill_n(ones.begin(), rows, 1.0);
    add_vector(std::move(ones));
  }

 private:
  static constexpr std::size_t most_vectors = 10, kept_vectors = 4, most_refinements = 2000;
  static constexpr double tolerance = 1e-6;  // Of the residual. The eigenvalue's error goes as its square.

  double excess(double eta, double growth) override {
    return 1 - 2 / (std::max(0.0, symmetric_eigenvalues(projection(eta, growth))[0]) + 1);
  }

  bool refine(double eta, double growth) override {
    const SymmetricSpectrum ritz = symmetric_spectrum(projection(eta, growth));
    Vector residual = basis_.quadratic_forms(covariance_of(combination(moments_, ritz.vectors, 0)), stop_);
    orthogonalise(residual);
    if (!(std::sqrt(dot(residual, residual.data())) > tolerance * ritz.values[0])) return false;
    if (++refinements_ > most_refinements)
      throw std::runtime_error("the growth of the second moments did not converge");
    if (vectors_.size() == most_vectors) {
      for (std::vector<Vector>* family : {&vectors_, &moments_}) {
        std::vector<Vector> kept(kept_vectors);
        for (std::size_t a = 0; a < kept_vectors; ++a) kept[a] = combination(*family, ritz.vectors, a);
        *family = std::move(kept);
      }
    }
    add_vector(std::move(residual));
    return true;
  }

  void orthogonalise(Vector& q) const {
    for (const Vector& known : vectors_) add_multiple(-dot(q, known.data()), known, q.data());
  }

  // S is held as its lower triangle, with the entries off the diagonal scaled so that dot products are
  // traces.
  void add_vector(Vector q) {
    orthogonalise(q);
    const double length = std::sqrt(dot(q, q.data()));
    for (double& entry : q) entry /= length;
    const PaddedMatrix moment = basis_.moment_of(q, stop_);
    Vector& packed = moments_.emplace_back(weights_.size());
    for (std::size_t k = 0, at = 0; k < basis_.rank(); ++k) {
      for (std::size_t l = 0; l <= k; ++l) packed[at++] = moment[k][l] * (l < k ? std::numbers::sqrt2 : 1);
    }
    vectors_.push_back(std::move(q));
  }

  PaddedMatrix covariance_of(const Vector& packed) const {
    PaddedMatrix M(basis_.rank(), basis_.rank());
    for (std::size_t k = 0, at = 0; k < basis_.rank(); ++k) {
      for (std::size_t l = 0; l <= k; ++l, ++at)
        M[k][l] = M[l][k] = weights_[at] * packed[at] / (l < k ? std::numbers::sqrt2 : 1);
    }
    return M;
  }

  void set_weights(double eta, double growth) {
    const NoiseResponse response(step_, eta, growth);
    const double* const lambda = basis_.eigenvalues().data();
    const double share = share_;
    double* row = weights_.data();
    for (std::size_t k = 0; k < basis_.rank(); row += ++k) {
      const double own = lambda[k];
      for (std::size_t l = 0; l <= k; ++l) {
        const auto [above, below] = response(own, lambda[l]);
        row[l] = share * above / (below + share * above * own * lambda[l] + 1e-300);
      }
    }
  }

  // q_a^T K q_b = P tr( S(q_a) W o S(q_b) ), in pieces that stay in the cache.
  Matrix projection(double eta, double growth) {
    constexpr std::size_t piece = 512;
    stop_.poll();
    set_weights(eta, growth);
    const auto P = static_cast<double>(basis_.examples().inputs.rows);
    Matrix K(moments_.size(), moments_.size());
    Vector weighted;
    for (std::size_t first = 0; first < weights_.size(); first += piece) {
      weighted.resize(std::min(piece, weights_.size() - first));
      for (std::size_t a = 0; a < moments_.size(); ++a) {
        for (std::size_t i = 0; i < weighted.size(); ++i)
          weighted[i] = P * weights_[first + i] * moments_[a][first + i];
        for (std::size_t b = 0; b <= a; ++b) K(b, a) = K(a, b) += dot(weighted, &moments_[b][first]);
      }
    }
    return K;
  }

  const Eigenbasis& basis_;
  double share_;
  StopToken stop_;
  Vector weights_;               // W, packed like S.
  std::vector<Vector> vectors_;  // Orthonormal.
  std::vector<Vector> moments_;  // S of each.
  std::size_t refinements_ = 0;
};

}  // namespace

std::unique_ptr<VarianceGrowth> table_growth(const LinearStep& step, const Eigenbasis& basis, double share,
                                             StopToken stop) {
  return std::make_unique<TableGrowth>(step, basis, share, stop);
}

}  // namespace etasweep::sgd
