#include "models/online/theory/given_fields.hpp"

#include <algorithm>
#include <cmath>

#include "models/activations/hermite_series.hpp"

namespace etasweep::online {

void GivenFields::condition(const Fields& fields, std::size_t i, std::size_t k) {
  const std::size_t count = fields.mean.size();
  centres_ = fields.mean;
  covariance_ = fields.covariance;
  for (std::size_t d = 0; d < 2; ++d) {
    const std::size_t given = d == 0 ? i : k;
    const double variance = covariance_(given, given);
    gains_[d].assign(count, 0);
    if (!(variance > 1e-14 * fields.covariance(given, given))) continue;
    for (std::size_t a = 0; a < count; ++a) {
      const double most = std::sqrt(std::max(covariance_(a, a), 0.0) + 1e-8 * fields.covariance(a, a));
      gains_[d][a] = std::clamp(covariance_(a, given) / std::sqrt(variance), -most, most);
    }
    for (std::size_t a = 0; a < count; ++a) {
      for (std::size_t b = 0; b < count; ++b) covariance_(a, b) -= gains_[d][a] * gains_[d][b];
    }
  }
  widths_.resize(count);
  for (std::size_t a = 0; a < count; ++a) {
    const bool is_free = a != i && a != k && covariance_(a, a) > 1e-15 * fields.covariance(a, a);
    widths_[a] = is_free ? std::sqrt(covariance_(a, a)) : 0;
  }
}

template <class Fit>
void GivenFields::join_rules(std::size_t k, Fit fit_inner) {
  if (gains_[1][k] == 0) {
    nodes_ = {outer_.nodes, std::vector<double>(outer_.size())};
    weights = outer_.weights;
    return;
  }
  for (std::vector<double>* list : {nodes_.data(), &nodes_[1], &weights}) list->clear();
  for (std::size_t j = 0; j < outer_.size(); ++j) {
    if (j == 0 || !inner_.is_even) fit_inner(j);
    nodes_[0].insert(nodes_[0].end(), inner_.size(), outer_.nodes[j]);
    nodes_[1].insert(nodes_[1].end(), inner_.nodes.begin(), inner_.nodes.end());
    for (const double weight : inner_.weights) weights.push_back(outer_.weights[j] * weight);
  }
}

void GivenFields::place(const Fields& fields, std::size_t i, std::size_t k, double fineness, Parity parity) {
  condition(fields, i, k);
  std::vector<Dependence> factors(centres_.size());
  for (std::size_t a = 0; a < factors.size(); ++a) {
    const Activation* const g = setup_.form(a).function;
    factors[a] = {g, centres_[a], gains_[0][a], std::hypot(widths_[a], g->kinks.empty() ? 0 : gains_[1][a])};
  }
  outer_.fit(factors, fineness);
  if (parity == Parity::even) outer_.fold();
  join_rules(k, [&](std::size_t j) {
    for (std::size_t a = 0; a < factors.size(); ++a)
      factors[a] = {factors[a].g, centres_[a] + gains_[0][a] * outer_.nodes[j], gains_[1][a], widths_[a]};
    inner_.fit(factors, fineness);
  });
}

void GivenFields::place_exactly(const Fields& fields, std::size_t i, std::size_t k, double degree) {
  condition(fields, i, k);
  outer_.fit_exactly(degree);
  join_rules(k, [&](std::size_t) { inner_ = outer_; });
}

void GivenFields::prune(double fraction) {
  const auto growth = static_cast<int>(
      std::max(setup_.activation->function->growth, setup_.teacher_activation->function->growth));
  const auto importance = [&](std::size_t j) {
    double size = std::abs(weights[j]);
    for (int power = 0; power < growth; ++power)
      size *= 1 + (nodes_[0][j] * nodes_[0][j] + nodes_[1][j] * nodes_[1][j]) / 4;
    return size;
  };
  double largest = 0;
  for (std::size_t j = 0; j < weights.size(); ++j) largest = std::max(largest, importance(j));
  std::size_t kept = 0;
  for (std::size_t j = 0; j < weights.size(); ++j) {
    if (importance(j) <= fraction * largest) continue;
    for (std::vector<double>* list : {nodes_.data(), &nodes_[1], &weights}) (*list)[kept] = (*list)[j];
    ++kept;
  }
  for (std::vector<double>* list : {nodes_.data(), &nodes_[1], &weights}) list->resize(kept);
}

void GivenFields::find_means(std::size_t a, std::size_t first, std::span<double> means) const {
  for (std::size_t j = 0; j < means.size(); ++j)
    means[j] = centres_[a] + gains_[0][a] * nodes_[0][first + j] + gains_[1][a] * nodes_[1][first + j];
}

double GivenFields::correlation(std::size_t a, std::size_t b) const {
  const double scale = widths_[a] * widths_[b];
  return scale > 0 ? std::clamp(covariance_(a, b) / scale, -1.0, 1.0) : 0;
}

// All series have one length, since a tail is put into the last terms.
std::size_t GivenFields::terms_for(std::span<const std::size_t> chosen) const {
  double terms = 1;
  for (const std::size_t a : chosen) {
    const auto whole = static_cast<double>(HermiteSeries::terms_for(*setup_.form(a).function, widths_[a]));
    for (const std::size_t b : chosen) {
      const double closeness = b == a ? 0 : std::abs(correlation(a, b));
      if (closeness > 0) terms = std::max(terms, std::min(whole, 8 + 20 / (1e-9 - std::log(closeness))));
    }
  }
  return static_cast<std::size_t>(terms);
}

}  // namespace etasweep::online
