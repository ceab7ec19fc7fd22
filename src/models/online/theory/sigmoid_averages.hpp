// The closed averages of sigmoids, which are about thirty times as fast as gaussian_average: a factor g′ is a
// smoothed delta function and so only conditions the law, after which at most two signs are left.
#pragma once

#include "models/online/setup.hpp"
#include "numerics/sign_correlation.hpp"

namespace etasweep::online {

/// Student and teacher must both be sigmoids.
class SigmoidAverages {
 public:
  SigmoidAverages(const Setup& setup, StopToken stop);

  /// All but value_value, for the student's unit i and any field a.
  PairAverages slopes(const Fields& fields, std::size_t i, std::size_t a) const;

  /// Limits find_quartic to some entries (a, b) with b ≤ a. At first it has them all.
  void select(std::span<const std::array<std::size_t, 2>> entries);

  /// Puts ⟨g′_i g′_k g_a g_b⟩ into the selected entries of `quartic`.
  void find_quartic(const Fields& fields, std::size_t i, std::size_t k, Matrix& quartic);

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

  void add_correlations(const Fields& fields, double weight, std::span<double> sums);

  const Setup& setup_;
  StopToken stop_;
  Fields once_pinned_;
  Fields twice_pinned_;
  std::vector<Component> components_;
  std::vector<ComponentPair> all_pairs_;
  std::vector<ComponentPair> pairs_;  ///< Of the selected entries.
  std::vector<SignPair> signs_;
  std::vector<double> cosines_;  ///< Of each pair.
};

}  // namespace etasweep::online
