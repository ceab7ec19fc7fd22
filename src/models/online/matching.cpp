#include "models/online/matching.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "models/online/activation.hpp"

namespace etasweep::online {
namespace {

/// The Hungarian method in O(rows²·columns). Each row is added along a shortest path of reassignments, found
/// as by Dijkstra with prices on rows and columns that keep every reduced cost at or above 0.
class HungarianSolver {
 public:
  explicit HungarianSolver(const Matrix& scores)
      : scores_(scores),
        entry_(scores.columns()),
        row_price_(scores.rows()),
        column_price_(entry_ + 1),
        owner_(entry_ + 1, nobody) {
    for (std::size_t row = 0; row < scores.rows(); ++row) add(row);
  }

  std::vector<std::size_t> columns() const {
    std::vector<std::size_t> chosen(scores_.rows());
    for (std::size_t column = 0; column < entry_; ++column) {
      if (owner_[column] != nobody) chosen[owner_[column]] = column;
    }
    return chosen;
  }

 private:
  static constexpr std::size_t nobody = std::numeric_limits<std::size_t>::max();

  struct Reach {
    double distance = std::numeric_limits<double>::infinity();
    std::size_t from = 0;
    bool settled = false;
  };

  void add(std::size_t row) {
    std::vector<Reach> reach(entry_ + 1);
    std::size_t column = entry_;
    owner_[column] = row;
    while (owner_[column] != nobody) column = settle(column, reach);
    for (; column != entry_; column = reach[column].from) owner_[column] = owner_[reach[column].from];
  }

  /// Reaches out from the owner of `column`, and returns the nearest column that is not yet settled.
  std::size_t settle(std::size_t column, std::vector<Reach>& reach) {
    reach[column].settled = true;
    const std::size_t row = owner_[column];
    std::size_t nearest = nobody;
    for (std::size_t other = 0; other < entry_; ++other) {
      if (reach[other].settled) continue;
      const double cost = -scores_(row, other) - row_price_[row] - column_price_[other];
      if (cost < reach[other].distance) reach[other] = {.distance = cost, .from = column};
      if (nearest == nobody || reach[other].distance < reach[nearest].distance) nearest = other;
    }
    const double shift = reach[nearest].distance;
    for (std::size_t other = 0; other <= entry_; ++other) {
      if (reach[other].settled) {
        row_price_[owner_[other]] += shift;
        column_price_[other] -= shift;
      } else {
        reach[other].distance -= shift;
      }
    }
    return nearest;
  }

  const Matrix& scores_;
  std::size_t entry_;  ///< An extra column, where the row being added waits.
  std::vector<double> row_price_;
  std::vector<double> column_price_;
  std::vector<std::size_t> owner_;
};

double unit_cosine(const Setup& setup, const OrderParameters& state, std::size_t i, std::size_t n) {
  const double cosine = state.R(i, n) / std::sqrt(state.Q(i, i) * setup.T(n, n));
  return std::isfinite(cosine) ? cosine : 0;
}

/// −1 if, through an odd activation, student unit i imitates teacher unit n by pointing away from it; else 1.
double imitation_sign(const Setup& setup, const OrderParameters& state, std::size_t i, std::size_t n) {
  return setup.activation->is_odd() && state.w[i] * setup.v[n] < 0 ? -1 : 1;
}

bool may_mirror_units(const Setup& setup) {
  if (!setup.activation->is_even) return setup.trains_w() && setup.activation->is_odd();
  return setup.trains_bias() || std::ranges::all_of(setup.start.bias, [](double bias) { return bias == 0; });
}

std::size_t nearest_teacher_unit(const Setup& setup, const OrderParameters& state, std::size_t i) {
  std::size_t nearest = 0;
  for (std::size_t n = 1; n < setup.M; ++n) {
    if (std::abs(unit_cosine(setup, state, i, n)) > std::abs(unit_cosine(setup, state, i, nearest)))
      nearest = n;
  }
  return nearest;
}

// The last unit of a kind in a sample stands for many, whose means are those of the unit before it.
double largest_centred_cosine(const Setup& setup, const OrderParameters& state,
                              std::span<const double> row_counts) {
  const std::span<const double> column_counts = std::span(setup.stands_for).subspan(setup.K);
  const double rows = std::accumulate(row_counts.begin(), row_counts.end(), 0.0);
  const auto columns = static_cast<double>(setup.whole_M);
  Matrix cosines(state.R.rows(), setup.M);
  std::vector<double> row_mean(cosines.rows());
  std::vector<double> column_mean(cosines.columns());
  double mean = 0;
  for (std::size_t i = 0; i < cosines.rows(); ++i) {
    for (std::size_t n = 0; n < cosines.columns(); ++n) {
      cosines(i, n) = unit_cosine(setup, state, i, n) * imitation_sign(setup, state, i, n);
      if (setup.activation->is_even) cosines(i, n) = std::abs(cosines(i, n));
      row_mean[i] += column_counts[n] * cosines(i, n) / columns;
      column_mean[n] += row_counts[i] * cosines(i, n) / rows;
    }
    if (row_counts[i] > 1) row_mean[i] = row_mean[i - 1];
    mean += row_counts[i] * row_mean[i] / rows;
  }
  double largest = 0;
  for (std::size_t i = 0; i < cosines.rows(); ++i) {
    for (std::size_t n = 0; n < cosines.columns(); ++n) {
      if (column_counts[n] > 1) continue;
      largest = std::max(largest, std::abs(cosines(i, n) - row_mean[i] - column_mean[n] + mean));
    }
  }
  return largest;
}

}  // namespace

double specialisation(const Setup& setup, const OrderParameters& state) {
  const std::span<const double> counts = setup.stands_for;
  const double full =
      largest_centred_cosine(setup, {.Q = setup.T, .R = setup.T, .w = setup.v}, counts.subspan(setup.K));
  return full > 1e-12 ? largest_centred_cosine(setup, state, counts.first(setup.K)) / full
                      : 0;  // Equal teacher units offer no choice.
}

std::vector<std::size_t> best_assignment(const Matrix& scores) { return HungarianSolver(scores).columns(); }

std::vector<std::size_t> matched_order(const Setup& setup, const OrderParameters& state) {
  if (setup.K == 1) return {0};
  Matrix scores(std::min(setup.K, setup.M), setup.K);
  for (std::size_t n = 0; n < scores.rows(); ++n) {
    for (std::size_t i = 0; i < setup.K; ++i) {
      const double cosine = unit_cosine(setup, state, i, n);
      scores(n, i) = may_mirror_units(setup) ? std::abs(cosine) : cosine * imitation_sign(setup, state, i, n);
    }
  }
  std::vector<std::size_t> order = best_assignment(scores);
  for (std::size_t i = 0; i < setup.K; ++i) {
    if (std::find(order.begin(), order.end(), i) == order.end()) order.push_back(i);
  }
  return order;
}

OrderParameters match_units(const Setup& setup, const OrderParameters& state) {
  const bool may_mirror = may_mirror_units(setup);
  const std::vector<std::size_t> order = matched_order(setup, state);
  std::vector<double> sign(setup.K, 1);
  for (std::size_t i = 0; may_mirror && i < setup.K; ++i) {
    const std::size_t n = i < setup.M ? i : nearest_teacher_unit(setup, state, order[i]);
    if (state.R(order[i], n) < 0) sign[i] = -1;
  }

  OrderParameters matched = state;
  for (std::size_t i = 0; i < setup.K; ++i) {
    for (std::size_t n = 0; n < setup.M; ++n) matched.R(i, n) = sign[i] * state.R(order[i], n);
    for (std::size_t k = 0; k < setup.K; ++k)
      matched.Q(i, k) = sign[i] * sign[k] * state.Q(order[i], order[k]);
    matched.w[i] = (setup.activation->is_even ? 1 : sign[i]) * state.w[order[i]];
    matched.bias[i] = sign[i] * state.bias[order[i]] + 0.0;  // An untrained bias stays 0, and not −0.
  }
  return matched;
}

}  // namespace etasweep::online
