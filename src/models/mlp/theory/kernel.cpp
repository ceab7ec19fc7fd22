// With s = init_scale, the first layer's fields have the covariance C = s^2 x.x'/N, and Theta = x.x'/N. Each
// further layer gives Theta <- <g g>_C + s^2 <g' g'>_C Theta, and then C <- s^2 <g g>_C.
#include "models/mlp/theory/kernel.hpp"

#include <cmath>
#include <numbers>

#include "models/activations/averages.hpp"
#include "models/training/kernels.hpp"

namespace etasweep::mlp {
namespace {

struct Averages {
  double values;  // <g g>
  double slopes;  // <g' g'>
};

// Of fields with the variances a and b and the covariance c.
using ClosedForm = Averages (*)(double a, double b, double c);

Averages linear_averages(double /*a*/, double /*b*/, double c) { return {c, 1}; }

// Cho and Saul (2009). A field that is always 0 has the slope 0.
Averages relu_averages(double a, double b, double c) {
  if (a * b == 0) return {0, 0};
  const double across = std::sqrt(std::max(a * b - c * c, 0.0));
  const double both = std::atan2(across, -c) / (2 * std::numbers::pi);
  return {across / (2 * std::numbers::pi) + c * both, both};
}

// Williams (1997), for erf(x / sqrt 2).
Averages erf_averages(double a, double b, double c) {
  const double root = std::sqrt(1 + a + b + std::max(a * b - c * c, 0.0));
  return {2 * std::numbers::inv_pi * std::atan2(c, root), 2 * std::numbers::inv_pi / root};
}

ClosedForm closed_form(const Activation& g) {
  if (g.name == "linear") return linear_averages;
  if (g.name == "relu") return relu_averages;
  return g.name == "erf" ? erf_averages : nullptr;
}

class Recursion {
 public:
  explicit Recursion(const Setup& setup)
      : setup_(setup),
        closed_(closed_form(*setup.activation)),
        square_(setup.init_scale * setup.init_scale) {}

  double overlap(View x, std::size_t i, View y, std::size_t j) const {
    return training::dot({x[i].data(), x.stride}, y[j].data()) / setup_.N;
  }

  /// For each example, the variance of its fields in each hidden layer, and then its <g g> in the last.
  PaddedMatrix variances(View inputs, StopToken stop) const {
    PaddedMatrix all(inputs.rows, setup_.depth + 1);
    for (std::size_t i = 0; i < inputs.rows; ++i) {
      stop.poll();
      double values = overlap(inputs, i, inputs, i);
      for (std::size_t l = 0; l < setup_.depth; ++l) {
        const double variance = all[i][l] = square_ * values;
        values = averages(variance, variance, variance).values;
      }
      all[i][setup_.depth] = values;
    }
    return all;
  }

  /// The entries of Kernels::last and Kernels::hidden.
  std::pair<double, double> pair(double overlap, std::span<const double> a, std::span<const double> b) const {
    double last = overlap, hidden = 0;
    for (std::size_t l = 0; l < setup_.depth; ++l) {
      const auto [values, slopes] = averages(a[l], b[l], square_ * last);
      hidden = square_ * slopes * (last + hidden);
      last = values;
    }
    return {last, hidden};
  }

 private:
  Averages averages(double a, double b, double c) const {
    if (closed_ != nullptr) return closed_(a, b, c);
    const Activation& g = *setup_.activation;
    const PairAverages found = pair_averages(g, g, {.variance_x = a, .variance_y = b, .covariance = c});
    return {found.value_value, found.slope_slope};
  }

  const Setup& setup_;
  ClosedForm closed_;
  double square_;
};

}  // namespace

Kernels kernels_between(const Setup& setup, View inputs, View training, StopToken stop) {
  const Recursion recursion(setup);
  const bool is_symmetric = inputs.data == training.data;
  const PaddedMatrix of_rows = recursion.variances(inputs, stop),
                     of_columns = recursion.variances(training, stop);
  Kernels kernels{.last = {inputs.rows, training.rows}, .hidden = {inputs.rows, training.rows}};
  for (std::size_t i = 0; i < inputs.rows; ++i) {
    kernels.trace += of_rows[i][setup.depth];
    for (std::size_t j = 0; j < (is_symmetric ? i + 1 : training.rows); ++j) {
      stop.poll();
      const auto [last, hidden] =
          recursion.pair(recursion.overlap(inputs, i, training, j), of_rows[i], of_columns[j]);
      kernels.last[i][j] = last;
      kernels.hidden[i][j] = hidden;
      if (!is_symmetric) continue;
      kernels.last[j][i] = last;
      kernels.hidden[j][i] = hidden;
    }
  }
  return kernels;
}

double kernel_nanoseconds(const Setup& setup) {
  const Activation& g = *setup.activation;
  const double each = closed_form(g) != nullptr ? 40 : (g.kinks.empty() ? 1e4 : 1e5);
  return 0.2 * setup.N + static_cast<double>(setup.depth) * each;
}

}  // namespace etasweep::mlp
