#include "models/online/activation.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <mutex>

#include "numerics/sign_correlation.hpp"

namespace etasweep::online {
namespace {

struct ErfComponent {
  double weight;
  double gain;
};

/// g(z) = Σ weight · erf(gain · z/√2). Each term is a sign smoothed by noise of variance s = 1/gain², so its
/// slope is twice a smoothed delta, and its curvature −z/s times that.
void expand_as_erfs(ActivationForm& form, std::initializer_list<ErfComponent> components) {
  for (const auto [weight, gain] : components) {
    const double s = 1 / (gain * gain);
    form.value.push_back({.weight = weight, .gate = Gate::sign, .smoothing = s});
    form.slope.push_back({.weight = 2 * weight, .gate = Gate::delta, .smoothing = s});
    form.curvature.push_back(
        {.weight = -2 * weight / s, .linear = true, .gate = Gate::delta, .smoothing = s});
  }
}

/// The logistic law is a scale mixture of normal laws, so tanh is a mixture of erfs. These eight, the minimax
/// fit of Monahan and Stefanski (1992), are within 5e-9 of tanh on the whole line.
void expand_tanh(ActivationForm& form) {
  expand_as_erfs(form, {{0.003246343272134, 2 * 1.365340806296348},
                        {0.051517477033972, 2 * 1.059523971016916},
                        {0.195077912673858, 2 * 0.830791313765644},
                        {0.315569823632818, 2 * 0.650732166639391},
                        {0.274149576158423, 2 * 0.508135425366489},
                        {0.131076880695470, 2 * 0.396313345166341},
                        {0.027912418727972, 2 * 0.308904252267995},
                        {0.001449567805354, 2 * 0.238212616409306}});
}

/// g(z) = offset + tilt·z + (jump + bend·z) θ(z).
void expand_straight(ActivationForm& form) {
  const Activation& g = *form.function;
  const auto rounded = [](double value) { return std::round(value * 1e12) / 1e12; };
  const double tilt = rounded(g.at(-1)[0] - g.at(-2)[0]);
  const double offset = rounded(g.at(-1)[0] + tilt);
  const double bend = rounded(g.at(2)[0] - g.at(1)[0] - tilt);
  const double jump = rounded(g.at(1)[0] - offset - tilt - bend);
  form.value = {{offset}, {tilt, true}, {jump, false, Gate::step}, {bend, true, Gate::step}};
  form.slope = {{tilt}, {jump, false, Gate::delta}, {bend, false, Gate::step}};
  form.curvature = {{bend, false, Gate::delta}};
  for (Expansion* terms : {&form.value, &form.slope, &form.curvature})
    std::erase_if(*terms, [](const Term& term) { return term.weight == 0; });
}

ActivationForm make_form(const Activation& g) {
  ActivationForm form{.function = &g};
  if (form.is("erf")) expand_as_erfs(form, {{1, 1}});
  if (form.is("tanh")) expand_tanh(form);
  if (g.core == 0) expand_straight(form);

  const auto holds = [&](double scale, double factor) {
    return std::ranges::all_of(std::array{-7.1, -1.3, -0.37, 0.23, 0.9, 2.9, 6.7}, [&](double x) {
      return std::abs(g.at(scale * x)[0] - factor * g.at(x)[0]) <=
             1e-11 * (1 + std::abs(factor * g.at(x)[0]));
    });
  };
  form.is_even = holds(-1, 1);
  if (holds(2, std::exp2(g.growth))) form.homogeneity = g.growth;
  return form;
}

/// Sums over the terms of product[depth] and all later functions; `factors` holds the earlier choices.
double sum_over_terms(const Fields& fields, std::span<const Applied> product, std::span<GatedFactor> factors,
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

const ActivationForm& form_of(std::string_view text) {
  static std::mutex mutex;
  static std::map<const Activation*, ActivationForm> forms;
  const Activation& g = activation_named(text);
  const std::scoped_lock lock(mutex);
  const auto known = forms.find(&g);
  return known != forms.end() ? known->second : forms[&g] = make_form(g);
}

const Expansion& identity_expansion() {
  static const Expansion identity = {{.linear = true}};
  return identity;
}

NormalPair pair_of(const Fields& fields, std::size_t a, std::size_t b) {
  const Matrix& C = fields.covariance;
  return {fields.mean[a], fields.mean[b], C(a, a), C(b, b), C(a, b)};
}

double average(const Fields& fields, std::span<const Applied> product) {
  std::array<GatedFactor, 8> factors;
  return sum_over_terms(fields, product, std::span(factors).first(product.size()), 0);
}

double activation_correlation(const Fields& fields, const ActivationForm& g, std::size_t a,
                              const ActivationForm& h, std::size_t b) {
  if (!g.is_closed() || !h.is_closed())
    return pair_averages(*g.function, *h.function, pair_of(fields, a, b)).value_value;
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
             sign_correlation({fields.mean[a] / width_a, fields.mean[b] / width_b,
                               C(a, b) / (width_a * width_b), area / (width_a * width_b)});
    }
  }
  return sum;
}

}  // namespace etasweep::online
