#include "models/online/activation.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "numerics/orthant.hpp"

namespace etasweep::online {
namespace {

struct ErfComponent {
  double weight;
  double gain;
};

/// g(z) = Σ weight · erf(gain · z/√2). Each term is a sign smoothed by noise of variance s = 1/gain², so its
/// slope is twice a smoothed delta, and its curvature −z/s times that.
ActivationForm sigmoid(std::string name, double (*function)(double),
                       std::initializer_list<ErfComponent> components) {
  ActivationForm form{.name = std::move(name), .function = function};
  for (const auto [weight, gain] : components) {
    const double s = 1 / (gain * gain);
    form.value.push_back({.weight = weight, .gate = Gate::sign, .smoothing = s});
    form.slope.push_back({.weight = 2 * weight, .gate = Gate::delta, .smoothing = s});
    form.curvature.push_back(
        {.weight = -2 * weight / s, .linear = true, .gate = Gate::delta, .smoothing = s});
  }
  return form;
}

/// The logistic law is a scale mixture of normal laws, so tanh is a mixture of erfs. These eight, the minimax
/// fit of Monahan and Stefanski (1992), are within 5e-9 of tanh on the whole line.
ActivationForm tanh_form() {
  return sigmoid("tanh", [](double z) { return std::tanh(z); },
                 {{0.003246343272134, 2 * 1.365340806296348},
                  {0.051517477033972, 2 * 1.059523971016916},
                  {0.195077912673858, 2 * 0.830791313765644},
                  {0.315569823632818, 2 * 0.650732166639391},
                  {0.274149576158423, 2 * 0.508135425366489},
                  {0.131076880695470, 2 * 0.396313345166341},
                  {0.027912418727972, 2 * 0.308904252267995},
                  {0.001449567805354, 2 * 0.238212616409306}});
}

ActivationForm relu_form() {
  return {.name = "relu",
          .function = [](double z) { return std::max(z, 0.0); },
          .value = {{.linear = true, .gate = Gate::step}},
          .slope = {{.gate = Gate::step}},
          .curvature = {{.gate = Gate::delta}}};
}

ActivationForm linear_form() {
  return {.name = "linear",
          .function = [](double z) { return z; },
          .value = {{.linear = true}},
          .slope = {Term{}}};
}

/// Sums over the terms of product[depth] and all later functions; `factors` holds the earlier choices.
double sum_over_terms(const Fields& fields, std::span<const Applied> product, std::span<Factor> factors,
                      std::size_t depth) {
  if (depth == product.size()) return gaussian_average(fields, factors);
  double sum = 0;
  for (const Term& term : *product[depth].function) {
    factors[depth] = {product[depth].field, term.linear, term.gate, term.smoothing};
    sum += term.weight * sum_over_terms(fields, product, factors, depth + 1);
  }
  return sum;
}

}  // namespace

const std::vector<ActivationForm>& activation_forms() {
  static const std::vector<ActivationForm> forms = {sigmoid("erf", sign_mean, {{1, 1}}), relu_form(),
                                                    linear_form(), tanh_form()};
  return forms;
}

const Expansion& identity_expansion() { return form_of(Activation::linear).value; }

double evaluate_sigmoid(const Expansion& function, double z) {
  double sum = 0;
  for (const Term& term : function) {
    const double width = std::sqrt(term.smoothing);
    const double gate = term.gate == Gate::sign ? sign_mean(z / width) : normal_density(z / width) / width;
    sum += term.weight * (term.linear ? z : 1) * gate;
  }
  return sum;
}

double average(const Fields& fields, std::span<const Applied> product) {
  std::array<Factor, 8> factors;
  return sum_over_terms(fields, product, std::span(factors).first(product.size()), 0);
}

double activation_correlation(const Fields& fields, const ActivationForm& g, std::size_t a,
                              const ActivationForm& h, std::size_t b) {
  if (!g.is_sigmoid() || !h.is_sigmoid()) return average(fields, {{&g.value, a}, {&h.value, b}});
  const Matrix& C = fields.covariance;
  const double determinant = std::max(C(a, a) * C(b, b) - C(a, b) * C(a, b), 0.0);
  double sum = 0;
  for (const Term& first : g.value) {
    const double width_a = std::sqrt(C(a, a) + first.smoothing);
    for (const Term& second : h.value) {
      const double width_b = std::sqrt(C(b, b) + second.smoothing);
      const double area =
          std::sqrt(determinant + first.smoothing * width_b * width_b + second.smoothing * C(a, a));
      sum += first.weight * second.weight *
             sign_correlation(fields.mean[a] / width_a, fields.mean[b] / width_b,
                              C(a, b) / (width_a * width_b), area / (width_a * width_b));
    }
  }
  return sum;
}

}  // namespace etasweep::online
