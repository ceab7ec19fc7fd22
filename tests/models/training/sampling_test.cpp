#include <cmath>
#include <map>
#include <set>

#include "models/training/sampler.hpp"
#include "support/catch.hpp"

namespace etasweep::training {
namespace {

// Pearson's statistic of ordered pairs, against equal chances for `kinds` of them.
double pair_statistic(Sampling sampling, std::size_t kinds) {
  constexpr int batches = 8000;
  Sampler sampler({.examples = 4, .size = 2, .sampling = sampling}, {}, 0);
  std::map<std::pair<std::uint32_t, std::uint32_t>, double> counts;
  for (int i = 0; i < batches; ++i) {
    const std::span<const std::uint32_t> rows = sampler.next();
    ++counts[{rows[0], rows[1]}];
  }
  CHECK(counts.size() == kinds);
  const double expected = batches / static_cast<double>(kinds);
  double statistic = 0;
  for (const auto& [pair, count] : counts) statistic += (count - expected) * (count - expected) / expected;
  return statistic;
}

TEST_CASE("batches are uniform") {
  // Chance exceeds these bounds once in a million.
  CHECK(pair_statistic(Sampling::subset, 12) < 48.9);
  CHECK(pair_statistic(Sampling::replace, 16) < 56.5);
}

TEST_CASE("an epoch takes each example once, in a new order, and ends with a short batch") {
  Sampler sampler({.examples = 20, .size = 8, .sampling = Sampling::shuffle}, {}, 3);
  std::set<std::vector<std::uint32_t>> orders;
  for (int epoch = 0; epoch < 5; ++epoch) {
    std::vector<std::uint32_t> order;
    for (const std::size_t size : {8, 8, 4}) {
      const std::span<const std::uint32_t> rows = sampler.next();
      REQUIRE(rows.size() == size);
      order.insert(order.end(), rows.begin(), rows.end());
    }
    CHECK(std::set(order.begin(), order.end()).size() == 20);
    orders.insert(order);
  }
  CHECK(orders.size() == 5);
}

}  // namespace
}  // namespace etasweep::training
