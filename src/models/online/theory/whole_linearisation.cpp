#include <algorithm>
#include <cmath>
#include <optional>

#include "models/online/theory/linearisation.hpp"
#include "models/online/theory/teacher_moments.hpp"
#include "numerics/linear_algebra.hpp"

namespace etasweep::online {
namespace {

/// The pseudo-inverse of a symmetric matrix with `nullity` zero eigenvalues, as X with X Xᵀ; nothing unless
/// the other eigenvalues are positive.
std::optional<Matrix> inverse_root(const Matrix& symmetric, std::size_t nullity) {
  const SymmetricSpectrum spectrum = symmetric_spectrum(symmetric);
  Matrix root(symmetric.rows(), symmetric.rows() - nullity);
  if (root.columns() == 0) return root;
  const double least_kept = spectrum.values[root.columns() - 1];
  if (!(least_kept > 0) || -spectrum.values.back() > least_kept / 2) return std::nullopt;
  if (spectrum.values.back() < -1e-12 * spectrum.values.front()) return std::nullopt;
  for (std::size_t i = 0; i < root.rows(); ++i) {
    for (std::size_t k = 0; k < root.columns(); ++k)
      root(i, k) = spectrum.vectors(i, k) / std::sqrt(spectrum.values[k]);
  }
  return root;
}

Matrix block_of(const Matrix& matrix, std::size_t rows, std::size_t first_column, std::size_t columns) {
  Matrix block(rows, columns);
  for (std::size_t i = 0; i < rows; ++i) {
    for (std::size_t k = 0; k < columns; ++k) block(i, k) = matrix(i, first_column + k);
  }
  return block;
}

/// matrix += factor · X Xᵀ.
void add_square(Matrix& matrix, double factor, const Matrix& X) {
  const Matrix square = X * transposed(X);
  for (std::size_t j = 0; j < square.values().size(); ++j) matrix.values()[j] += factor * square.values()[j];
}

class WholeLinearisation final : public Linearisation {
 public:
  WholeLinearisation(const Setup& setup, StopToken stop)
      : setup_(setup), stop_(stop), moments_(teacher_moments(setup, stop)), noise_(moments_.C_aa) {
    for (const auto [i, k] : symmetric_pairs(moments_.curvatures.size())) {
      damping_.push_back(moments_.curvatures[i] + moments_.curvatures[k]);
    }
    if (setup.trains_w()) root_rates_.assign(setup.K, std::sqrt(setup.eta_w));
    if (setup.trains_bias()) root_rates_.insert(root_rates_.end(), setup.K, std::sqrt(setup.eta_bias));
    if (setup.scaling == 0 && !root_rates_.empty()) add_fast_fluctuations();
    if (setup.scaling < 1 || root_rates_.empty()) eliminate_fast_variables();
  }

  std::vector<double> perpendicular(double eta) const override {
    stop_.poll();
    if (fast_variables_diverge_) return {infinity};
    Matrix map = noise_;
    for (double& entry : map.values()) entry *= eta * eta;
    for (std::size_t j = 0; j < damping_.size(); ++j) map(j, j) -= eta * damping_[j];
    return symmetric_eigenvalues(map);
  }

  std::vector<double> parallel(double eta) const override {
    std::vector<double> spectrum = reduced_hessian_ ? *reduced_hessian_ : slow_hessian(eta);
    std::reverse(spectrum.begin(), spectrum.end());
    for (double& value : spectrum) value = 0 - value * (reduced_hessian_ ? eta : 1);
    return spectrum;
  }

  /// All are 0, but those of the overlaps between such a perpendicular direction and a damped one.
  std::vector<double> hidden(double eta) const override {
    const std::size_t unseen = setup_.K - moments_.curvatures.size();
    std::vector<double> values(unseen * (unseen + 1) / 2 + moments_.nullity -
                               (reduced_hessian_ ? moments_.nullity_f : 0));
    for (const double curvature : moments_.curvatures) values.insert(values.end(), unseen, -eta * curvature);
    return values;
  }

  bool has_coincident_units() const override { return moments_.has_coincident_units; }

  double least_damping() const override { return damping_.empty() ? 0 : damping_.back(); }

  double critical_rate() const override {
    if (fast_variables_diverge_) return 0;
    if (damping_.empty()) return infinity;
    Matrix ratio = noise_;
    for (std::size_t j = 0; j < damping_.size(); ++j) {
      for (std::size_t l = 0; l < damping_.size(); ++l)
        ratio(j, l) /= std::sqrt(damping_[j]) * std::sqrt(damping_[l]);
    }
    return 1 / symmetric_eigenvalues(ratio).front();
  }

 private:
  void add_fast_fluctuations() {
    const std::vector<SymmetricPair> pairs = symmetric_pairs(root_rates_.size());
    const auto scale = [&](const SymmetricPair& pair) { return root_rates_[pair.i] * root_rates_[pair.k]; };
    const auto gram_if = [&](bool same, std::size_t i, std::size_t k) {
      return same ? scale({i, k}) * moments_.gram_f(i, k) : 0;
    };
    Matrix restoring(pairs.size(), pairs.size());
    Matrix coupling = moments_.C_af;
    for (std::size_t column = 0; column < pairs.size(); ++column) {
      const auto [j, l] = pairs[column];
      for (std::size_t row = 0; row < pairs.size(); ++row) {
        const auto [i, k] = pairs[row];
        const double D =
            gram_if(k == l, i, j) + gram_if(k == j, i, l) + gram_if(i == l, k, j) + gram_if(i == j, k, l);
        restoring(row, column) = pairs[row].norm() * pairs[column].norm() * D / 2 -
                                 scale(pairs[row]) * scale(pairs[column]) * moments_.C_ff(row, column);
      }
      for (std::size_t row = 0; row < coupling.rows(); ++row) coupling(row, column) *= scale(pairs[column]);
    }
    const std::optional<Matrix> root =
        inverse_root(restoring, moments_.nullity_f * (moments_.nullity_f + 1) / 2);
    fast_variables_diverge_ = !root;
    if (root) add_square(noise_, 1, coupling * *root);
  }

  /// The Schur complement of the Gram matrix, in which the rates of f cancel.
  void eliminate_fast_variables() {
    const std::size_t size = moments_.gram.rows() - root_rates_.size();
    Matrix hessian = block_of(moments_.gram, size, 0, size);
    if (!root_rates_.empty()) {
      const std::optional<Matrix> root = inverse_root(moments_.gram_f, moments_.nullity_f);
      if (!root) {
        reduced_hessian_.emplace();
        return;
      }
      add_square(hessian, -1, block_of(moments_.gram, size, size, root_rates_.size()) * *root);
    }
    reduced_hessian_ = symmetric_eigenvalues(hessian);
    reduced_hessian_->resize(size - std::min(size, moments_.nullity - moments_.nullity_f));
  }

  std::vector<double> slow_hessian(double eta) const {
    Matrix hessian = moments_.gram;
    const std::size_t size = hessian.rows() - root_rates_.size();
    const auto scale = [&](std::size_t j) { return j < size ? std::sqrt(eta) : root_rates_[j - size]; };
    for (std::size_t j = 0; j < hessian.rows(); ++j) {
      for (std::size_t l = 0; l < hessian.rows(); ++l) hessian(j, l) *= scale(j) * scale(l);
    }
    std::vector<double> spectrum = symmetric_eigenvalues(hessian);
    spectrum.resize(spectrum.size() - moments_.nullity);
    for (double& value : spectrum) value = std::max(value, 0.0);
    return spectrum;
  }

  const Setup& setup_;
  StopToken stop_;
  const TeacherMoments& moments_;
  Matrix noise_;                    ///< N.
  std::vector<double> damping_;     ///< D_a, which is diagonal.
  std::vector<double> root_rates_;  ///< Of f.
  bool fast_variables_diverge_ = false;
  std::optional<std::vector<double>> reduced_hessian_;  ///< Its spectrum, unless f is trained slowly.
};

}  // namespace

std::unique_ptr<Linearisation> whole_linearisation(const Setup& setup, StopToken stop) {
  return std::make_unique<WholeLinearisation>(setup, stop);
}

}  // namespace etasweep::online
