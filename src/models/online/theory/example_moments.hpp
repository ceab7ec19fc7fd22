// The joint moments of the student's activations g_i and the residual r = label − w·g of a given second
// layer. In a Monomial, variables 0 to K − 1 are the g_i and variable K is r.
#pragma once

#include <array>
#include <memory>

#include "models/online/setup.hpp"
#include "models/online/theory/monomial.hpp"
#include "models/online/theory/symmetry.hpp"

namespace etasweep::online {

/// Entry p holds the moments of degree 2p, by their rank, in which r has at most the power p.
using ExampleMoments = std::array<std::vector<double>, 5>;

/// A fixed rule over the examples, so that the moments are smooth in the order parameters.
class ExampleRule {
 public:
  virtual ~ExampleRule() = default;

  /// False if units are too long for the rule.
  virtual bool resolves(const OrderParameters& /*state*/) const { return true; }

  /// Fills the entries 2 to 4, which must have their sizes.
  virtual void integrate(const OrderParameters& state, ExampleMoments& moments) = 0;
};

/// The most fields for nested_examples.
inline constexpr std::size_t max_nested_fields = 4;

/// Nested quadrature over the K + M fields. Its grid is coarser for more of them.
std::unique_ptr<ExampleRule> nested_examples(const Setup& setup, StopToken stop);

/// Quasi-random points, for any number of fields. The states must have the symmetry.
std::unique_ptr<ExampleRule> sampled_examples(const Setup& setup, const Symmetry& symmetry, StopToken stop);

}  // namespace etasweep::online
