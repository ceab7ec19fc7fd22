// A point of the batch model as plain numbers.
#pragma once

#include "models/batch/covariance.hpp"
#include "models/batch/descent.hpp"
#include "models/batch/shared.hpp"
#include "models/model.hpp"

namespace etasweep::batch {

enum class MeasureKind : std::uint8_t { curve, stability, critical, stopping };

MeasureKind measure_of(const Request& request);

Covariance covariance_of(const Point& point);

struct Setup {
  explicit Setup(const Request& request);

  MeasureKind measure;
  double alpha;
  double N;  ///< NaN if the job gives none.
  double P;
  Teacher teacher;
  double noise;
  bool binary_inputs;
  Covariance covariance;
  Support support;
  double eta_unit;  ///< The rate of the update is the parameter `eta` over this.
  Descent descent;
  double top_margin;  ///< Descent::margin at the upper edge, free of the rounding of the edge.
  double epsilon;
  double t_max;

  /// The critical value of the parameter `eta` for a spectrum that ends at `top`.
  double critical_eta(double top) const { return eta_unit * descent.limit() / (top + descent.decay); }
};

}  // namespace etasweep::batch
