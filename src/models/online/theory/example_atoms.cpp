#include "models/online/theory/example_atoms.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "numerics/normal_sample.hpp"
#include "numerics/product.hpp"
#include "numerics/semidefinite.hpp"

namespace etasweep::online {

ExampleAtoms::ExampleAtoms(const Setup& setup, std::size_t labels_each)
    : setup_(setup), labels_each_(labels_each), given_(setup) {
  rule_.fit_evenly(12, 9);
  noise_ = standardised_gauss_rule(rule_.nodes, rule_.weights, labels_each);
  if (setup.M > 2) sample_ = normal_sample(setup.M, 512);
}

void ExampleAtoms::place(const Fields& fields, double fineness, double least_weight) {
  given_.place(fields, 0, setup_.K - 1, fineness);
  given_.prune(least_weight);
  const double mass = std::accumulate(given_.weights.begin(), given_.weights.end(), 0.0);
  for (double& weight : given_.weights) weight /= mass;
  means = Matrix(fields.mean.size(), size());
  for (std::size_t a = 0; a < means.rows(); ++a) {
    given_.find_means(a, 0, means.view()[a]);
    for (double& mean : means.view()[a]) mean -= fields.mean[a];
  }
  find_label_moments();
  find_labels();
}

void ExampleAtoms::find_label_moments() {
  std::vector<std::size_t> teachers(setup_.M);
  std::iota(teachers.begin(), teachers.end(), setup_.K);
  const std::size_t terms = std::max<std::size_t>(2, given_.terms_for(teachers));
  series_.resize(setup_.M);
  values_.resize(size());
  for (const std::size_t a : teachers) {
    given_.find_means(a, 0, values_);
    series_[a - setup_.K].prepare(*setup_.teacher_activation->function, given_.width(a), terms);
    series_[a - setup_.K].expand(values_);
  }
  label_means.assign(size(), 0);
  label_variances.assign(size(), 0);
  covariances = Matrix(setup_.M, size());
  for (const std::size_t a : teachers) {
    const HermiteSeries& series = series_[a - setup_.K];
    const double v = setup_.v[a - setup_.K];
    for (std::size_t j = 0; j < size(); ++j) label_means[j] += v * series.term(0)[j];
    for (std::size_t n = 0; n < setup_.M && given_.width(a) > 0; ++n) {
      const std::size_t b = teachers[n];
      if (b <= a)
        series.add_covariances(series_[n], given_.correlation(a, b), (a == b ? 1 : 2) * v * setup_.v[n],
                               label_variances.data());
      const double regression = v * given_.correlation(a, b) * given_.width(b);
      for (std::size_t j = 0; j < size(); ++j) covariances(n, j) += regression * series.term(1)[j];
    }
  }
  for (double& variance : label_variances) variance = std::max(variance, 0.0);
}

void ExampleAtoms::place_teacher_points(const Matrix& root, std::size_t node) {
  Matrix normals;
  if (root.columns() <= 1) {
    std::vector<Dependence> factors;
    for (std::size_t n = 0; n < setup_.M; ++n)
      factors.push_back({setup_.teacher_activation->function, means(setup_.K + n, node) + setup_.phi[n],
                         root.columns() == 0 ? 0 : root(n, 0)});
    rule_.fit(factors, 0.8);
    point_weights_ = rule_.weights;
    normals = Matrix(root.columns(), rule_.size());
    std::copy_n(rule_.nodes.begin(), normals.values().size(), normals.values().begin());
  } else if (root.columns() == 2) {
    rule_.fit_evenly(9, 4.5);
    const std::size_t side = rule_.size();
    normals = Matrix(2, side * side);
    point_weights_.resize(side * side);
    for (std::size_t j = 0; j < side * side; ++j) {
      normals(0, j) = rule_.nodes[j / side];
      normals(1, j) = rule_.nodes[j % side];
      point_weights_[j] = rule_.weights[j / side] * rule_.weights[j % side];
    }
  } else {
    rule_.is_even = true;
    normals = sample_;
    point_weights_.assign(sample_.columns(), 1);
  }
  offsets_ = Matrix(setup_.M, point_weights_.size());
  multiply(root, normals.view().row_range(0, root.columns()), offsets_.view());
}

DiscreteLaw ExampleAtoms::with_noise(const DiscreteLaw& clean, double width) {
  std::vector<double> weights;
  values_.clear();
  for (std::size_t p = 0; p < clean.size; ++p) {
    for (std::size_t q = 0; q < noise_.size; ++q) {
      values_.push_back(width * clean.points[p] + setup_.noise * noise_.points[q]);
      weights.push_back(clean.weights[p] * noise_.weights[q]);
    }
  }
  return standardised_gauss_rule(values_, weights, labels_each_);
}

void ExampleAtoms::find_labels() {
  const std::size_t K = setup_.K;
  Matrix covariance(setup_.M, setup_.M);
  for (std::size_t n = 0; n < setup_.M; ++n) {
    for (std::size_t m = 0; m < setup_.M; ++m)
      covariance(n, m) = given_.correlation(K + n, K + m) * given_.width(K + n) * given_.width(K + m);
  }
  const Matrix root = semidefinite_root(covariance);
  labels = probabilities = Matrix(labels_each_, size());
  for (std::size_t j = 0; j < size(); ++j) {
    if (j == 0 || !rule_.is_even) place_teacher_points(root, j);
    values_.assign(offsets_.columns(), 0);
    outputs_.resize(values_.size());
    for (std::size_t n = 0; n < setup_.M; ++n) {
      const double mean = means(K + n, j) + setup_.phi[n];
      std::ranges::transform(offsets_.view()[n], outputs_.begin(),
                             [mean](double offset) { return mean + offset; });
      setup_.teacher_activation->function->apply(outputs_, outputs_.data());
      for (std::size_t point = 0; point < values_.size(); ++point)
        values_[point] += setup_.v[n] * outputs_[point];
    }
    DiscreteLaw law = standardised_gauss_rule(values_, point_weights_, labels_each_);
    if (setup_.noise > 0) law = with_noise(law, std::sqrt(label_variances[j]));
    const double width = std::sqrt(label_variances[j] + setup_.noise * setup_.noise);
    for (std::size_t q = 0; q < labels_each_; ++q) {
      labels(q, j) = label_means[j] + width * law.points[q];
      probabilities(q, j) = weights()[j] * law.weights[q];
    }
  }
}

}  // namespace etasweep::online
