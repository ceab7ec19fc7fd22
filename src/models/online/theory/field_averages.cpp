#include "models/online/theory/field_averages.hpp"

#include <algorithm>
#include <numeric>

namespace etasweep::online {
namespace {

/// So many nodes are expanded together, which keeps their series in the cache.
constexpr std::size_t nodes_at_once = 64;

bool are_sigmoids(const Setup& setup) {
  return setup.activation->is_sigmoid() && setup.teacher_activation->is_sigmoid();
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
  return !uses_quadrature(setup) || are_sigmoids(setup) || setup.K == 1 || series_resolve(setup, Q);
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
      quartic_(setup.K + setup.M, setup.K + setup.M) {
  if (are_sigmoids(setup)) sigmoids_.emplace(setup, stop);
}

double FieldAverages::correlation(const Fields& fields, std::size_t a, std::size_t b) const {
  if (!integrates_) return activation_correlation(fields, setup_.form(a), a, setup_.form(b), b);
  return pair_averages(*setup_.form(a).function, *setup_.form(b).function, pair_of(fields, a, b)).value_value;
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
  if (integrates_) return pair_averages(*g.function, *h.function, pair_of(fields, i, a));
  if (sigmoids_) return sigmoids_->slopes(fields, i, a);
  return {.slope_value = average(fields, {{&g.slope, i}, {&h.value, a}}),
          .slope_slope = average(fields, {{&g.slope, i}, {&h.slope, a}}),
          .curvature_value = average(fields, {{&g.curvature, i}, {&h.value, a}})};
}

void FieldAverages::compute_slopes(const Fields& fields) {
  for (std::size_t i = 0; i < setup_.K; ++i) {
    stop_.poll();
    for (std::size_t a = 0; a < quartic_.rows(); ++a) {
      const auto [unit, other] = symmetry_.first_like(std::array{i, a});
      const PairAverages found = unit == i && other == a
                                     ? slopes_of(fields, i, a)
                                     : PairAverages{0, slope_value(unit, other), slope_slope(unit, other),
                                                    curvature_value(unit, other)};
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

void FieldAverages::integrate_quartic(const Fields& fields, std::size_t i, std::size_t k, bool of_slopes) {
  given_.place(fields, i, k, 0.9);
  std::vector<double> values(given_.weights.size());
  std::vector<double> slopes(values.size());
  for (const std::size_t unit : {i, k}) {
    given_.find_means(unit, 0, values);
    setup_.activation->function->apply(values, values.data(), slopes.data());
    for (std::size_t j = 0; j < values.size(); ++j) given_.weights[j] *= of_slopes ? slopes[j] : values[j];
  }
  given_.prune(1e-11);

  std::vector<Symmetry::Pair> entries;
  std::vector<std::size_t> needed;
  fill_quartic(i, k, [&](std::size_t a, std::size_t b) {
    entries.push_back({a, b});
    for (const std::size_t field : {a, b}) {
      if (std::ranges::find(needed, field) == needed.end()) needed.push_back(field);
    }
    return 0.0;
  });
  given_.prepare(needed);
  std::array<double, nodes_at_once> products{};
  for (std::size_t first = 0; first < given_.weights.size(); first += nodes_at_once) {
    stop_.poll();
    const std::size_t count = std::min(nodes_at_once, given_.weights.size() - first);
    given_.expand(first, count);
    for (const auto [a, b] : entries) {
      std::ranges::transform(given_.series(a).term(0), given_.series(b).term(0), products.begin(),
                             std::multiplies<>());
      given_.series(a).add_covariances(given_.series(b), given_.correlation(a, b), 1, products.data());
      quartic_(a, b) +=
          std::inner_product(products.data(), products.data() + count, &given_.weights[first], 0.0);
    }
  }
  fill_quartic(i, k, [&](std::size_t a, std::size_t b) { return quartic_(a, b); });
}

// Very long tanh units go back to the mixture of erfs, whose cost does not grow with their length.
const Matrix& FieldAverages::quartic(const Fields& fields, std::size_t i, std::size_t k) {
  if (sigmoids_ && (!integrates_ || !series_resolve(setup_, fields.covariance))) {
    sigmoids_->find_quartic(fields, i, k, quartic_);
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
