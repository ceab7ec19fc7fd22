// The Gaussian averages of activations that the equations of motion are made of. Indices i and k count the
// student's units, and a and b all K + M fields.
#pragma once

#include "models/online/setup.hpp"

namespace etasweep::online {

class FieldAverages {
 public:
  FieldAverages(const Setup& setup, StopToken stop);

  /// Fills slope_value, slope_slope and curvature_value.
  void compute_slopes(const Fields& fields);

  /// Fills value_value.
  void compute_values(const Fields& fields);

  /// ⟨g′_i g′_k g_a g_b⟩ for b ≤ a; valid until the next call.
  const Matrix& quartic(const Fields& fields, std::size_t i, std::size_t k);

  Matrix value_value;      ///< ⟨g_i g_a⟩.
  Matrix slope_value;      ///< ⟨g′_i g_a⟩.
  Matrix slope_slope;      ///< ⟨g′_i g′_a⟩.
  Matrix curvature_value;  ///< ⟨g″_i g_a⟩.

 private:
  /// One erf of a sigmoid's mixture, on one field of a law.
  struct Component {
    std::size_t field;
    double weight;
    double smoothing;
    double inverse_width = 0;
    double h = 0;  ///< The mean, in units of the width.
  };

  struct ComponentPair {
    std::size_t first;
    std::size_t second;
    std::size_t entry;  ///< Of their two fields, in a matrix's values.
    double weight;
  };

  void add_sigmoid_slopes(const Fields& fields, std::size_t i, const Term& slope);
  void add_sigmoid_correlations(const Fields& fields, double weight);

  std::size_t K_;
  std::vector<const ActivationForm*> forms_;
  bool all_sigmoid_;
  StopToken stop_;
  Matrix quartic_;
  Fields once_pinned_;
  Fields twice_pinned_;
  std::vector<Component> components_;
  std::vector<ComponentPair> pairs_;
  std::vector<double> cosines_;  ///< Of each pair.
};

}  // namespace etasweep::online
