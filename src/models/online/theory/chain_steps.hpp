// What one example does to one or two fast variables, among them a bias, at given values of those. They are
// the first unit's w and bias, or the biases.
#pragma once

#include "models/online/theory/example_atoms.hpp"
#include "models/online/theory/forces.hpp"
#include "numerics/shared_steps.hpp"

namespace etasweep::online {

/// The distance over which a bias matters.
double scale_of_bias(const Setup& setup);

class ChainSteps {
 public:
  struct Accuracy {
    double fineness;      ///< Of the rule over the student's fields.
    double least_weight;  ///< Of its nodes.
    std::size_t labels;
  };

  ChainSteps(const Setup& setup, Accuracy accuracy);

  std::size_t count() const { return setup_.trains_w() ? 2 : setup_.K; }
  bool is_weight(std::size_t d) const { return setup_.trains_w() && d == 0; }
  std::size_t unit_of(std::size_t d) const { return setup_.K == 1 ? 0 : d; }
  double& variable(std::size_t d) { return is_weight(d) ? state.w[0] : state.bias[unit_of(d)]; }

  double scale_of(std::size_t d) const { return is_weight(d) ? 1 : bias_scale_; }

  void set_state(const OrderParameters& given);

  /// At the present values of the variables; valid until the next call. It is cheapest if the last variable
  /// seldom changes.
  Steps steps();

  /// There, eg and then for each unit its pull and its row of the diffusion.
  std::size_t average_count() const { return 1 + setup_.K * (2 * setup_.K + setup_.M); }
  void write_averages(double* averages);

  /// Fills pull and diffusion from a row of those for each weight, and returns eg.
  static double weigh(const Matrix& averages, std::span<const double> weights, Forces& forces);

  OrderParameters state;

 private:
  void find_outputs();

  const Setup& setup_;
  Accuracy accuracy_;
  double bias_scale_;
  ExampleAtoms atoms_;
  bool atoms_follow_bias_ = false;
  Fields fields_;

  // For each atom.
  std::vector<double> misses_, squares_, weighted_, errors_;
  std::array<std::vector<double>, 2> outputs_, slopes_, steps_;  ///< The slopes include w.
};

}  // namespace etasweep::online
