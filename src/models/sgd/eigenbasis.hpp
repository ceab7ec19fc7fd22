// The rows z_i of a file in the eigenbasis of H = X^T X / P, without its null space.
#pragma once

#include <memory>

#include "models/sgd/setup.hpp"

namespace etasweep::sgd {

class Eigenbasis {
 public:
  explicit Eigenbasis(std::shared_ptr<const training::DataSet> data);

  const Examples& examples() const { return data_->examples; }
  std::size_t rank() const { return eigenvalues_.size(); }

  /// Falling, and all positive.
  const std::vector<double>& eigenvalues() const { return eigenvalues_; }

  /// One in each row.
  const PaddedMatrix& eigenvectors() const { return eigenvectors_; }

  /// The weights with these coordinates, as a matrix of one row.
  PaddedMatrix weights_at(const Vector& coordinates) const;

  /// (1/P) sum_i values_i z_i
  Vector mean_of(std::span<const double> values) const;

  /// (1/P) sum_i values_i z_i z_i^T
  PaddedMatrix moment_of(const Vector& values, StopToken stop) const;

  /// z_i^T M z_i for each row, where M is symmetric.
  Vector quadratic_forms(PaddedMatrix M, StopToken stop) const;

  /// The second moment of other inputs, in this basis.
  PaddedMatrix moment_of_others(View inputs, StopToken stop) const;

 private:
  // The z_i, if they are held; else the x_i, and matrices are rotated instead.
  View rows() const { return rotated_.rows() > 0 ? rotated_.view() : examples().inputs; }

  std::shared_ptr<const training::DataSet> data_;
  std::vector<double> eigenvalues_;
  PaddedMatrix eigenvectors_;
  PaddedMatrix rotated_;
};

/// Of the file `data`. A process finds it once.
std::shared_ptr<const Eigenbasis> eigenbasis_of(const Point& point);

}  // namespace etasweep::sgd
