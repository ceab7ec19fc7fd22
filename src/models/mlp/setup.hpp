// A point of the mlp model as plain numbers.
#pragma once

#include "models/activations/activation.hpp"
#include "models/mlp/classes.hpp"
#include "models/training/budget.hpp"
#include "models/training/data_set.hpp"
#include "models/training/parameters.hpp"

namespace etasweep::mlp {

using training::Budget;
using training::Examples;
using training::MutableView;
using training::padded;
using training::PaddedMatrix;
using training::Source;
using training::Vector;
using training::View;

/// Making one throws InputError if the activation or the classes cannot be used.
struct Setup : training::Training {
  explicit Setup(const Request& request);

  bool is_curve;
  double K;  ///< NaN where only theory is asked for.
  std::size_t depth;
  const Activation* activation;
  double scaling;
  double init_scale;
  double eta_w;                            ///< NaN where it follows the rate that measure: critical varies.
  double last_time;                        ///< Of a curve, or t_max.
  double common_w0;                        ///< Where w0 is one number for all weights; else NaN.
  std::shared_ptr<const Classes> classes;  ///< Null for the squared loss.

  // Each is null unless the job gives it.
  std::shared_ptr<const NetworkArray> W0;
  std::shared_ptr<const NetworkArray> W0_deep;
  std::shared_ptr<const NetworkArray> w0;

  std::size_t outputs() const { return classes ? classes->count() : 1; }

  /// The examples over which et and the sharpness are taken: the test set stands in for fresh ones.
  double measured_examples() const { return source == Source::fresh ? test_examples : batches.examples; }

  /// 2 (1 + momentum) / sharpness
  double edge_rate(double sharpness) const;
};

}  // namespace etasweep::mlp
