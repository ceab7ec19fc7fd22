#include "models/online/theory/field_averages.hpp"

#include <algorithm>
#include <utility>

#include "numerics/norms.hpp"

namespace etasweep::online {
namespace {

bool are_sigmoids(const Setup& setup) {
  return setup.activation->is_sigmoid() && setup.teacher_activation->is_sigmoid();
}

bool has_means(const Fields& fields) {
  return std::ranges::any_of(fields.mean, [](double mean) { return mean != 0; });
}

bool series_resolve(const Setup& setup, const Matrix& Q) {
  for (std::size_t i = 0; i < setup.K; ++i) {
    if (!HermiteSeries::resolves(*setup.activation->function, std::sqrt(std::max(Q(i, i), 0.0))))
      return false;
  }
  return true;
}

}  // namespace

bool uses_quadrature(const Setup& setup) {
  return !setup.activation->is_closed() || !setup.teacher_activation->is_closed() ||
         setup.activation->is_mixture();
}

bool is_resolved(const Setup& setup, const Matrix& Q) {
  if (!uses_quadrature(setup) || are_sigmoids(setup)) return true;
  // With two fields in all, a series is only ever multiplied by itself.
  const double correlation = setup.K + setup.M == 2 ? 0 : 1;
  const double width = std::sqrt(largest_magnitude(setup.T.values()));
  return HermiteSeries::resolves(*setup.teacher_activation->function, width, correlation) &&
         (setup.K == 1 || series_resolve(setup, Q));
}

FieldAverages::FieldAverages(const Setup& setup, const Symmetry& symmetry, StopToken stop)
    : value_value(setup.K, setup.K + setup.M),
      slope_value(value_value),
      slope_slope(value_value),
      curvature_value(value_value),
      setup_(setup),
      symmetry_(symmetry),
      stop_(stop),
      integrates_(uses_quadrature(setup)),
      given_(setup),
      series_(setup.K + setup.M),
      quartic_(setup.K + setup.M, setup.K + setup.M) {
  if (are_sigmoids(setup)) sigmoids_.emplace(setup, stop);
}

// Two units with closed averages keep them beside a teacher or a student that has none.
bool FieldAverages::integrates(std::size_t a, std::size_t b) const {
  const auto is_simple = [](const ActivationForm& g) { return g.is_closed() && !g.is_mixture(); };
  return integrates_ && !(is_simple(setup_.form(a)) && is_simple(setup_.form(b)));
}

double FieldAverages::correlation(const Fields& fields, std::size_t a, std::size_t b) const {
  const ActivationForm& g = setup_.form(a);
  const ActivationForm& h = setup_.form(b);
  if (g.is_linear() && h.is_linear()) {
    const auto [first, second] = std::pair(g.function->at(fields.mean[a]), h.function->at(fields.mean[b]));
    return first[0] * second[0] + first[1] * second[1] * fields.covariance(a, b);
  }
  if (!integrates(a, b)) return activation_correlation(fields, g, a, h, b);
  return pair_averages(*g.function, *h.function, pair_of(fields, a, b)).value_value;
}

void FieldAverages::compute_values(const Fields& fields) {
  known_values_.clear();
  for (std::size_t i = 0; i < setup_.K; ++i) {
    stop_.poll();
    for (std::size_t a = 0; a < quartic_.rows(); ++a) {
      const auto [unit, other] = a < i ? std::array{a, i} : symmetry_.first_like(std::array{i, a});
      value_value(i, a) = unit == i && other == a ? correlation(fields, i, a) : value_value(unit, other);
    }
  }
}

PairAverages FieldAverages::slopes_of(const Fields& fields, std::size_t i, std::size_t a) const {
  const ActivationForm& g = *setup_.activation;
  const ActivationForm& h = setup_.form(a);
  if (integrates(i, a)) return pair_averages(*g.function, *h.function, pair_of(fields, i, a));
  if (g.is_linear() && h.is_linear()) {
    const auto [first, second] = std::pair(g.function->at(fields.mean[i]), h.function->at(fields.mean[a]));
    return {.slope_value = first[1] * second[0], .slope_slope = first[1] * second[1]};
  }
  if (sigmoids_) return sigmoids_->slopes(fields, i, a);
  return {.slope_value = average(fields, {{&g.slope, i}, {&h.value, a}}),
          .slope_slope = average(fields, {{&g.slope, i}, {&h.slope, a}}),
          .curvature_value = average(fields, {{&g.curvature, i}, {&h.value, a}})};
}

void FieldAverages::compute_slopes(const Fields& fields, bool with_values) {
  has_linear_quartic_ = false;
  for (std::size_t i = 0; i < setup_.K; ++i) {
    stop_.poll();
    for (std::size_t a = 0; a < quartic_.rows(); ++a) {
      const auto [unit, other] = symmetry_.first_like(std::array{i, a});
      const bool is_first = unit == i && other == a;
      const PairAverages found = is_first
                                     ? slopes_of(fields, i, a)
                                     : PairAverages{value_value(unit, other), slope_value(unit, other),
                                                    slope_slope(unit, other), curvature_value(unit, other)};
      if (!is_first || integrates(i, a)) {
        value_value(i, a) = found.value_value;
      } else if (with_values) {
        value_value(i, a) = a < i ? value_value(a, i) : correlation(fields, i, a);
      }
      slope_value(i, a) = found.slope_value;
      slope_slope(i, a) = found.slope_slope;
      curvature_value(i, a) = found.curvature_value;
    }
  }
}

template <class Entry>
void FieldAverages::fill_quartic(std::size_t i, std::size_t k, Entry entry) {
  const Symmetry::PairTable& table = symmetry_.pairs_beside(i, k);
  for (std::size_t a = 0; a < quartic_.rows(); ++a) {
    stop_.poll();
    for (std::size_t b = 0; b <= a; ++b) {
      const auto [row, column] = table.sources[a * quartic_.rows() + b];
      quartic_(a, b) = row == a && column == b ? entry(a, b) : quartic_(row, column);
    }
  }
}

/// With the factors of the units i and k in their weights.
void FieldAverages::place_nodes(const Fields& fields, std::size_t i, std::size_t k, bool of_slopes) {
  const Activation& g = *setup_.activation->function;
  const Activation& h = *setup_.teacher_activation->function;
  const bool is_exact = g.is_polynomial && h.is_polynomial;
  if (is_exact) {
    given_.place_exactly(fields, i, k, 2 * (g.growth - (of_slopes ? 1 : 0) + std::max(g.growth, h.growth)));
  } else {
    const bool is_even = g.is_odd && h.is_odd && !setup_.trains_bias() && !has_means(fields);
    given_.place(fields, i, k, 0.9, is_even ? GivenFields::Parity::even : GivenFields::Parity::none);
  }
  std::vector<double> values(given_.weights.size());
  std::vector<double> slopes(values.size());
  for (const std::size_t unit : {i, k}) {
    given_.find_means(unit, 0, values);
    g.apply(values, values.data(), slopes.data());
    for (std::size_t j = 0; j < values.size(); ++j) given_.weights[j] *= of_slopes ? slopes[j] : values[j];
  }
  if (!is_exact) given_.prune(1e-11);
}

// By Mehler's formula, two fields with the correlation ρ and the series a_n and b_n have the product Σ ρⁿ a_n
// b_n.
void FieldAverages::integrate_quartic(const Fields& fields, std::size_t i, std::size_t k, bool of_slopes) {
  place_nodes(fields, i, k, of_slopes);
  std::vector<Symmetry::Pair> entries;
  std::vector<std::size_t> needed;
  fill_quartic(i, k, [&](std::size_t a, std::size_t b) {
    entries.push_back({a, b});
    for (const std::size_t field : {a, b}) {
      if (std::ranges::find(needed, field) == needed.end()) needed.push_back(field);
    }
    return 0.0;
  });
  const std::size_t terms = (given_.terms_for(needed) + row_granule - 1) / row_granule * row_granule;
  std::vector<double> means(given_.weights.size());
  for (const std::size_t a : needed) {
    given_.find_means(a, 0, means);
    series_[a].prepare(*setup_.form(a).function, given_.width(a), terms, means);
  }

  Matrix products(entries.size(), std::max(terms, 2 * row_granule));
  for (std::size_t first = 0; first < means.size(); first += SeriesRows::means_at_once) {
    stop_.poll();
    for (const std::size_t a : needed)
      series_[a].expand(first, std::min(SeriesRows::means_at_once, means.size() - first));
    for (std::size_t j = 0; j < entries.size(); ++j) {
      const View of_a = series_[entries[j][0]].rows();
      const View of_b = series_[entries[j][1]].rows();
      add_column_products(of_a, of_b, &given_.weights[first],
                          products.view()[j].first(std::min(of_a.columns, of_b.columns)));
    }
  }
  for (std::size_t j = 0; j < entries.size(); ++j) {
    const auto [a, b] = entries[j];
    const double correlation = a == b ? 1 : given_.correlation(a, b);
    for (std::size_t n = products.columns(); n-- > 0;)
      quartic_(a, b) = correlation * quartic_(a, b) + products(j, n);
  }
  fill_quartic(i, k, [&](std::size_t a, std::size_t b) { return quartic_(a, b); });
}

void FieldAverages::scale_correlations(const Fields& fields, double factor) {
  for (std::size_t a = 0; a < quartic_.rows(); ++a) {
    stop_.poll();
    for (std::size_t b = 0; b <= a; ++b) {
      const auto [row, column] = symmetry_.first_entry(a, b);
      quartic_(a, b) = row == a && column == b ? factor * correlation(fields, a, b) : quartic_(row, column);
    }
  }
}

// Very long tanh units go back to the mixture of erfs, whose cost does not grow with their length. With
// biases it is a hundred times as dear, and so takes only the entries that the series cannot resolve.
void FieldAverages::mix_quartic(const Fields& fields, std::size_t i, std::size_t k) {
  given_.condition(fields, i, k);
  const auto resolves = [&](std::size_t a, double correlation) {
    return HermiteSeries::resolves(*setup_.form(a).function, given_.width(a), correlation);
  };
  bool has_series = has_means(fields);
  for (std::size_t a = 0; a < setup_.K; ++a) has_series = has_series && resolves(a, 0);
  if (has_series) integrate_quartic(fields, i, k, true);

  std::vector<Symmetry::Pair> entries;
  fill_quartic(i, k, [&](std::size_t a, std::size_t b) {
    const double correlation = a == b ? 0 : given_.correlation(a, b);
    if (!has_series || !resolves(a, correlation) || !resolves(b, correlation)) entries.push_back({a, b});
    return quartic_(a, b);
  });
  if (entries.empty()) return;
  sigmoids_->select(entries);
  sigmoids_->find_quartic(fields, i, k, quartic_);
  fill_quartic(i, k, [&](std::size_t a, std::size_t b) { return quartic_(a, b); });
}

const Matrix& FieldAverages::quartic(const Fields& fields, std::size_t i, std::size_t k) {
  if (setup_.activation->is_linear()) {
    if (!std::exchange(has_linear_quartic_, true)) scale_correlations(fields, slope_slope(0, 0));
  } else if (sigmoids_ && !integrates_) {
    sigmoids_->find_quartic(fields, i, k, quartic_);
  } else if (sigmoids_ && !series_resolve(setup_, fields.covariance)) {
    mix_quartic(fields, i, k);
  } else if (integrates_) {
    integrate_quartic(fields, i, k, true);
  } else {
    const Expansion& slope = setup_.activation->slope;
    fill_quartic(i, k, [&](std::size_t a, std::size_t b) {
      return average(fields,
                     {{&slope, i}, {&slope, k}, {&setup_.form(a).value, a}, {&setup_.form(b).value, b}});
    });
  }
  return quartic_;
}

const Matrix& FieldAverages::value_quartic(const Fields& fields, std::size_t i, std::size_t k) {
  has_linear_quartic_ = false;
  if (integrates_ || setup_.teacher_activation->is_mixture()) {
    integrate_quartic(fields, i, k, false);
    return quartic_;
  }
  const auto value = [&](std::size_t a) { return Applied{&setup_.form(a).value, a}; };
  fill_quartic(i, k, [&](std::size_t a, std::size_t b) {
    constexpr auto of = Monomial::variable;
    const auto [known, is_new] = known_values_.try_emplace(of(i) * of(k) * of(a) * of(b));
    if (is_new) known->second = average(fields, {value(i), value(k), value(a), value(b)});
    return known->second;
  });
  return quartic_;
}

}  // namespace etasweep::online
