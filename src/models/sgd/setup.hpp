// A point of the sgd model as plain numbers.
#pragma once

#include "models/training/data_set.hpp"
#include "models/training/kernels.hpp"
#include "models/training/parameters.hpp"

namespace etasweep::sgd {

using training::add_multiple;
using training::dot;
using training::Examples;
using training::MutableView;
using training::padded;
using training::PaddedMatrix;
using training::Source;
using training::Vector;
using training::View;

enum class MeasureKind : std::uint8_t { curve, stability, critical };

/// The eigenvectors of a file take some minutes at this many rows and columns.
inline constexpr double most_table_modes = 4096;

struct Setup : training::Training {
  explicit Setup(const Request& request);

  MeasureKind measure;
  double horizon;
  double last_time = 0;      ///< Of a curve.
  double last_run_time = 0;  ///< The last of its times that runs reach.
  bool exact_closure;        ///< Whether a file's curve follows the whole second-moment matrix.

  /// The most eigenvalues of H that are not 0.
  double modes() const { return std::min(N, batches.examples); }

  /// Why second moments have no theory here, as a note; empty if they have one.
  std::string why_no_theory() const;

  /// Arithmetic operations of the exact closure up to the last time.
  double exact_closure_operations() const;
};

}  // namespace etasweep::sgd
