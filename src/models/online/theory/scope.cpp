#include "models/online/theory/scope.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "models/online/check.hpp"
#include "models/online/theory/field_averages.hpp"
#include "numerics/norms.hpp"

namespace etasweep::online {
namespace {

/// The fourth moments of K weights are (K + 3)!/(4! (K − 1)!) unknowns.
constexpr std::size_t most_exact_weights = 12;
constexpr std::size_t most_exact_weights_unasked = 8;

/// At rates below this the Gaussian closure is as accurate as the transfer operator.
constexpr double least_chain_rate = 1e-3;

/// The most units whose fixed point is searched for.
constexpr std::size_t most_searched_units = 8;

bool fluctuates(const Setup& setup) { return setup.scaling == 0 && setup.has_fast_variables(); }

bool differ(const std::vector<double>& values) {
  return std::ranges::adjacent_find(values, std::not_equal_to<>()) != values.end();
}

std::string stability_obstacle(const Setup& setup) {
  if (!has_known_fixed_point(setup)) {
    if (std::max(setup.whole_K, setup.whole_M) > most_searched_units)
      return fmt::format("the stability of more than {} units that do not simply equal the teacher's",
                         most_searched_units);
    return fluctuates(setup) && !takes_exact_closure(setup) ? gaussian_closure_obstacle(setup) : "";
  }
  if (setup.whole_K <= most_linearised_units(setup)) return {};
  if (has_independent_units(setup) && !setup.activation->is_linear()) return {};
  return "the stability of this many units, unless they are nonlinear, orthogonal and alike";
}

}  // namespace

std::string exact_closure_obstacle(const Setup& setup) {
  if (!fluctuates(setup)) return {};
  if (setup.whole_M > max_narrow_units)
    return fmt::format("it takes at most {} teacher units", max_narrow_units);
  if (!setup.trains_bias()) {
    return setup.whole_K <= most_exact_weights
               ? ""
               : fmt::format("the moments of fast w are solved for at most {} units", most_exact_weights);
  }
  if (setup.whole_K * (setup.trains_w() ? 2 : 1) > 2)
    return "with fast biases the exact law is found for at most two fast variables";
  const bool is_kinked_pair = setup.K == 2 && setup.activation->has_kink();
  return is_kinked_pair ? "the exact law of two fast biases needs an activation without a kink" : "";
}

std::string gaussian_closure_obstacle(const Setup& setup) {
  if (!setup.trains_w() || !setup.trains_bias()) return {};
  if (!uses_quadrature(setup) && !setup.teacher_activation->is_mixture() &&
      setup.whole_K + setup.whole_M <= 4)
    return {};
  return "the Gaussian closure of w and biases together, with K + M > 4 or an activation without closed "
         "averages";
}

bool takes_exact_closure(const Setup& setup) {
  if (!fluctuates(setup) || setup.closure == Closure::gaussian || !exact_closure_obstacle(setup).empty())
    return false;
  if (setup.closure == Closure::exact || !gaussian_closure_obstacle(setup).empty()) return true;
  return setup.trains_bias() ? std::max(setup.eta_w, setup.eta_bias) >= least_chain_rate
                             : setup.whole_K <= most_exact_weights_unasked;
}

Setup for_fixed_points(Setup setup) {
  const bool may_choose = setup.closure == Closure::automatic && gaussian_closure_obstacle(setup).empty();
  if (may_choose && setup.trains_bias()) setup.closure = Closure::gaussian;
  return setup;
}

// The drift leaves Q/eta + bias²/eta_bias − w²/eta_w as it is, and the η² term adds to it. The fluctuations
// of a fast w take from it again, and an untrained bias sets a length of its own.
bool lengthens_with_any_error(const Setup& setup) {
  const bool has_fixed_bias = !setup.trains_bias() && largest_magnitude(setup.start.bias) > 0;
  return setup.activation->homogeneity > 0 && setup.trains_w() && setup.scaling > 0 &&
         setup.weight_decay == 0 && !has_fixed_bias;
}

double weight_factor(const Setup& setup) {
  const double weight = largest_magnitude(setup.v);
  return weight > 0 ? std::max(weight * weight, setup.weight_decay) : 1;
}

bool has_independent_units(const Setup& setup) {
  return setup.whole_K == setup.whole_M && !differ(setup.v) && !differ(setup.phi) &&
         setup.T == Matrix::diagonal(setup.M, setup.M, setup.T(0, 0));
}

std::size_t most_linearised_units(const Setup& setup) {
  return fluctuates(setup) && setup.trains_w() && setup.trains_bias() ? 16 : 32;
}

std::string theory_obstacle(const Setup& setup, std::string_view measure) {
  if (is_linearised(measure)) return stability_obstacle(setup);
  if (measure == "plateau" &&
      ((!setup.trains_w() && differ(setup.start.w)) || (!setup.trains_bias() && differ(setup.start.bias)))) {
    return "the plateau of student units whose untrained w or biases differ";
  }
  if (setup.random_start && !start_is_semidefinite(setup)) {
    return "a random start whose typical R is impossible beside Q0 and T";
  }
  if (setup.is_wide()) {
    if (setup.scaling < 1 && setup.trains_bias())
      return fmt::format("the fast biases of more than {} units", max_narrow_units);
    if (symmetry_of_start(setup).classes().size() > 8)
      return fmt::format("more than {} units that are not alike", max_narrow_units);
  }
  return fluctuates(setup) && !takes_exact_closure(setup) ? gaussian_closure_obstacle(setup) : "";
}

}  // namespace etasweep::online
