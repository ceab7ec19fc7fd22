// The examples as a few weighted atoms, for a student of one or two units. Given the student's fields, its
// step depends on the rest of the example only through the label, whose law is replaced by a Gauss rule.
#pragma once

#include "models/activations/hermite_series.hpp"
#include "models/online/theory/given_fields.hpp"
#include "numerics/discrete_law.hpp"

namespace etasweep::online {

class ExampleAtoms {
 public:
  ExampleAtoms(const Setup& setup, std::size_t labels_each);

  /// The student's means in `fields` matter only where the rule has to follow its activation's kinks.
  void place(const Fields& fields, double fineness, double least_weight);

  std::size_t size() const { return given_.weights.size(); }
  const std::vector<double>& weights() const { return given_.weights; }

  // A column for each node of the student's fields.
  Matrix means;        ///< Of all fields, less their biases.
  Matrix covariances;  ///< Of the label with each of the teacher's fields.
  std::vector<double> label_means;
  std::vector<double> label_variances;  ///< Without the noise.
  Matrix labels;                        ///< With the noise. They have exactly that mean and variance.
  Matrix probabilities;                 ///< Of a node and a label together.

 private:
  void find_label_moments();
  void find_labels();
  void place_teacher_points(const Matrix& root, std::size_t node);
  DiscreteLaw with_noise(const DiscreteLaw& clean, double width);

  const Setup& setup_;
  std::size_t labels_each_;
  GivenFields given_;
  std::vector<HermiteSeries> series_;  ///< Of the teacher's units.
  DiscreteLaw noise_;

  // Points of the teacher's fields, which give the shape of the label's law.
  NormalRule rule_;
  Matrix offsets_;
  std::vector<double> point_weights_;
  std::vector<double> outputs_, values_;
  Matrix sample_;
};

}  // namespace etasweep::online
