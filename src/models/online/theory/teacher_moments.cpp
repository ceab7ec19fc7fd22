#include "models/online/theory/teacher_moments.hpp"

#include <algorithm>
#include <map>

#include "models/online/theory/nested_average.hpp"
#include "numerics/linear_algebra.hpp"
#include "numerics/normal_sample.hpp"
#include "numerics/norms.hpp"
#include "numerics/semidefinite.hpp"

namespace etasweep::online {
namespace {

using Parts = std::vector<Part>;

struct Feature {
  double coefficient = 1;
  Parts parts;
};

using Features = std::vector<Feature>;

/// Averages over the teacher's M fields and then the basis u. A product is split into independent groups,
/// which for orthogonal units leaves few distinct averages.
class FeatureAverages {
 public:
  FeatureAverages(const Setup& setup, StopToken stop) : g_(setup.form(0)), stop_(stop) {
    const Matrix root = semidefinite_root(setup.T);
    rank_ = root.columns();
    fields_ = {.mean = setup.phi, .covariance = Matrix::diagonal(setup.M + rank_, setup.M + rank_, 1)};
    fields_.mean.resize(setup.M + rank_);
    Matrix& C = fields_.covariance;
    for (std::size_t n = 0; n < setup.M; ++n) {
      for (std::size_t m = 0; m < setup.M; ++m) C(n, m) = setup.T(n, m);
      for (std::size_t m = 0; m < rank_; ++m) C(n, setup.M + m) = C(setup.M + m, n) = root(n, m);
    }
  }

  std::size_t rank() const { return rank_; }

  /// ⟨p rᵀ⟩.
  Matrix products(const Features& p, const Features& r) {
    Matrix result(p.size(), r.size());
    Parts parts;
    for (std::size_t i = 0; i < p.size(); ++i) {
      for (std::size_t k = 0; k < r.size(); ++k) {
        stop_.poll();
        parts = p[i].parts;
        parts.insert(parts.end(), r[k].parts.begin(), r[k].parts.end());
        result(i, k) =
            &p == &r && k < i ? result(k, i) : p[i].coefficient * r[k].coefficient * of_product(parts);
      }
    }
    return result;
  }

 private:
  double of_product(Parts& parts) {
    double product = 1;
    for (auto begin = parts.begin(); begin != parts.end() && product != 0;) {
      auto end = begin + 1;
      for (auto member = begin; member != end; ++member) {
        end = std::partition(end, parts.end(), [&](const Part& other) {
          return fields_.covariance(member->first, other.first) != 0;
        });
      }
      std::sort(begin, end);
      const auto [entry, is_new] = known_.try_emplace(Parts(begin, end));
      if (is_new) entry->second = of_group(entry->first);
      product *= entry->second;
      begin = end;
    }
    return product;
  }

  double of_group(const Parts& parts) const {
    if (!g_.is_closed() || g_.is_mixture()) return nested_average(fields_, *g_.function, parts, stop_);
    std::vector<Applied> factors;
    for (const auto& [field, use] : parts) {
      factors.push_back({use == Use::identity ? &identity_expansion()
                         : use == Use::value  ? &g_.value
                                              : &g_.slope,
                         field});
    }
    return average(fields_, factors);
  }

  const ActivationForm& g_;
  StopToken stop_;
  std::size_t rank_ = 0;
  Fields fields_;
  std::map<Parts, double> known_;
};

/// The coordinates of p pᵀ in the basis of symmetric pairs.
Features squared(const Features& p) {
  Features squares;
  for (const SymmetricPair& pair : symmetric_pairs(p.size())) {
    Feature square{pair.norm() * p[pair.i].coefficient * p[pair.k].coefficient, p[pair.i].parts};
    square.parts.insert(square.parts.end(), p[pair.k].parts.begin(), p[pair.k].parts.end());
    squares.push_back(std::move(square));
  }
  return squares;
}

/// The map S → Uᵀ S U on symmetric matrices, for the first `rank` columns of U.
Matrix change_of_basis(const Matrix& U, std::size_t rank) {
  const std::vector<SymmetricPair> from = symmetric_pairs(U.rows());
  const std::vector<SymmetricPair> to = symmetric_pairs(rank);
  Matrix map(to.size(), from.size());
  for (std::size_t row = 0; row < to.size(); ++row) {
    for (std::size_t column = 0; column < from.size(); ++column) {
      const auto [a, b] = to[row];
      const auto [i, k] = from[column];
      map(row, column) = to[row].norm() * from[column].norm() * (U(i, a) * U(k, b) + U(k, a) * U(i, b)) / 2;
    }
  }
  return map;
}

/// Counted at a unit diagonal, so that a feature which is merely small is not taken for zero.
std::size_t nullity_of(Matrix gram) {
  std::vector<double> scales(gram.rows());
  for (std::size_t i = 0; i < gram.rows(); ++i) scales[i] = gram(i, i) > 0 ? 1 / std::sqrt(gram(i, i)) : 0;
  for (std::size_t i = 0; i < gram.rows(); ++i) {
    for (std::size_t k = 0; k < gram.rows(); ++k) gram(i, k) *= scales[i] * scales[k];
  }
  const std::vector<double> spectrum = symmetric_eigenvalues(gram);
  return std::count_if(spectrum.begin(), spectrum.end(), [](double value) { return value < 1e-12; });
}

/// Whether a finite shift of the fields, along a mixture of the columns of U from `first` on, changes the
/// teacher's output. It does not for linear units, or for two that cancel.
bool changes_output(const Setup& setup, const Matrix& U, std::size_t first) {
  const Activation& g = *setup.activation->function;
  const Matrix root = semidefinite_root(setup.T);
  const Matrix fields = root * normal_sample(root.columns(), 64);
  const double width = std::sqrt(largest_magnitude(setup.T.values()));
  double change = 0;
  double size = 0;
  for (std::size_t j = 0; j < fields.columns(); ++j) {
    double sum = 0;
    for (std::size_t i = 0; i < setup.K; ++i) {
      double shift = 0;
      for (std::size_t k = first; k < setup.K; ++k)
        shift += width * U(i, k) / static_cast<double>(1 + k - first);
      const double y = fields(i, j) + setup.phi[i];
      const double term = setup.v[i] * (g.at(y + shift)[0] - g.at(y)[0]);
      sum += term;
      size += std::abs(term);
    }
    change += std::abs(sum);
  }
  return change > 1e-4 * size + 1e-10 * width * largest_magnitude(setup.v);
}

TeacherMoments compute_moments(const Setup& setup, StopToken stop) {
  FeatureAverages averages(setup, stop);
  Features a;
  Features f;
  Features all;
  for (std::size_t i = 0; i < setup.K; ++i) {
    a.push_back({setup.v[i], {{i, Use::slope}}});
    if (setup.trains_w()) f.push_back({1, {{i, Use::value}}});
    for (std::size_t n = 0; n < averages.rank(); ++n) {
      all.push_back({setup.v[i], {{i, Use::slope}, {setup.M + n, Use::identity}}});
    }
  }
  if (setup.trains_bias()) f.insert(f.end(), a.begin(), a.end());
  all.insert(all.end(), f.begin(), f.end());

  TeacherMoments moments{.gram = averages.products(all, all), .gram_f = averages.products(f, f)};
  moments.nullity = nullity_of(moments.gram);
  moments.nullity_f = nullity_of(moments.gram_f);

  const Matrix gram_a = averages.products(a, a);
  const SymmetricSpectrum spectrum = symmetric_spectrum(gram_a);
  moments.curvatures = spectrum.values;
  moments.curvatures.resize(setup.K - nullity_of(gram_a));
  moments.has_coincident_units = moments.curvatures.size() < setup.K &&
                                 changes_output(setup, spectrum.vectors, moments.curvatures.size());
  const Matrix basis = change_of_basis(spectrum.vectors, moments.curvatures.size());
  const Features aa = squared(a);
  moments.C_aa = basis * averages.products(aa, aa) * transposed(basis);
  if (setup.scaling == 0) {
    const Features ff = squared(f);
    moments.C_af = basis * averages.products(aa, ff);
    moments.C_ff = averages.products(ff, ff);
  }
  return moments;
}

bool have_same_moments(const Setup& a, const Setup& b) {
  return a.activation == b.activation && a.T == b.T && a.v == b.v && a.phi == b.phi &&
         a.trains_w() == b.trains_w() && a.trains_bias() == b.trains_bias() &&
         (a.scaling == 0) == (b.scaling == 0);
}

}  // namespace

std::vector<SymmetricPair> symmetric_pairs(std::size_t size) {
  std::vector<SymmetricPair> pairs;
  pairs.reserve(size * (size + 1) / 2);
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t k = 0; k <= i; ++k) pairs.push_back({i, k});
  }
  return pairs;
}

const TeacherMoments& teacher_moments(const Setup& setup, StopToken stop) {
  struct Remembered {
    Setup setup;
    TeacherMoments moments;
  };
  // The rates and the scaling are the outer axes of a sweep, so its teachers come in turn.
  constexpr std::size_t capacity = 32;
  thread_local std::vector<Remembered> remembered;
  for (const Remembered& entry : remembered) {
    if (have_same_moments(entry.setup, setup)) return entry.moments;
  }
  const auto is_large = [](const Remembered& entry) { return entry.setup.K > 8; };
  if (remembered.size() == capacity) remembered.erase(remembered.begin());
  std::erase_if(remembered, is_large);
  remembered.push_back({setup, compute_moments(setup, stop)});
  return remembered.back().moments;
}

}  // namespace etasweep::online
