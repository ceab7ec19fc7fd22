#include "core/statistics.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "core/parameter.hpp"

namespace etasweep {
namespace {

// Free of branches, so that it vectorises. Where a side is empty, its weight makes the update exact.
void merge_moments(std::size_t cells, double* __restrict count, double* __restrict mean,
                   double* __restrict squares, const Block& next) {
  const double* next_count = next.count.data();
  const double* next_mean = next.mean.data();
  const double* next_squares = next.squares.data();
  for (std::size_t i = 0; i < cells; ++i) {
    const double total = count[i] + next_count[i];
    const double weight = next_count[i] / (total < 1 ? 1 : total);
    const double difference = next_mean[i] - mean[i];
    const double moved = mean[i] + difference * weight;
    const double sum = mean[i] + next_mean[i];
    squares[i] = squares[i] + next_squares[i] + (difference * weight) * (difference * count[i]);
    mean[i] = std::abs(difference) < infinity ? moved : sum;  // An infinite value makes the mean infinite.
    count[i] = total;
  }
}

}  // namespace

void Block::assign(std::uint32_t run, std::span<const double> values, bool keep_runs) {
  begin = run;
  end = run + 1;
  count.resize(values.size());
  mean.resize(values.size());
  squares.assign(values.size(), 0);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double value = values[i];
    count[i] = std::isnan(value) ? 0 : 1;
    mean[i] = std::isnan(value) ? 0 : value;
  }
  runs.clear();
  if (keep_runs) runs.assign(values.begin(), values.end());
}

void Block::absorb(const Block& next) {
  require(next.begin == end && next.count.size() == count.size(),
          "merged blocks are neighbours of one shape");
  merge_moments(count.size(), count.data(), mean.data(), squares.data(), next);
  runs.insert(runs.end(), next.runs.begin(), next.runs.end());
  end = next.end;
}

double Block::mean_at(std::size_t cell) const {
  return count[cell] > 0 && !std::isnan(mean[cell]) ? mean[cell] : not_a_number;
}

double Block::sem_at(std::size_t cell) const {
  const double n = count[cell];
  return n > 1 && std::isfinite(mean[cell]) ? std::sqrt(squares[cell] / (n * (n - 1))) : not_a_number;
}

double Block::median_at(std::size_t cell) const {
  std::vector<double> values;
  for (std::size_t i = cell; i < runs.size(); i += count.size()) {
    if (!std::isnan(runs[i])) values.push_back(runs[i]);
  }
  if (values.empty()) return not_a_number;
  const auto middle = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
  std::nth_element(values.begin(), middle, values.end());
  if (values.size() % 2 == 1) return *middle;
  return *std::max_element(values.begin(), middle) / 2 + *middle / 2;
}

void Block::restore(std::size_t cell, double counted_runs, double stored_mean, double sem,
                    double stored_squares) {
  count[cell] = counted_runs;
  mean[cell] = counted_runs > 0 ? stored_mean : 0;
  squares[cell] = counted_runs > 1 ? sem * sem * counted_runs * (counted_runs - 1) : 0;
  if (!std::isnan(stored_squares)) squares[cell] = stored_squares;
}

void RunTree::add(Block block) {
  if (depth_ == stack_.size()) stack_.emplace_back();
  stack_[depth_++] = std::move(block);
  merge_siblings();
}

void RunTree::add_run(std::uint32_t run, std::span<const double> values, bool keep_runs) {
  if (depth_ == stack_.size()) stack_.emplace_back();
  stack_[depth_++].assign(run, values, keep_runs);
  merge_siblings();
}

void RunTree::merge_siblings() {
  for (; depth_ >= 2; --depth_) {
    Block& left = stack_[depth_ - 2];
    const Block& right = stack_[depth_ - 1];
    const std::uint64_t size = left.end - left.begin;
    const bool siblings = left.end == right.begin && right.end - right.begin == size &&
                          std::has_single_bit(size) && left.begin % (2 * size) == 0;
    if (!siblings) return;
    left.absorb(right);
  }
}

std::vector<Block> RunTree::take_blocks() {
  stack_.resize(depth_);
  depth_ = 0;
  return std::exchange(stack_, {});
}

// The more trailing zeros a boundary has, the higher in the tree the two sides meet.
Block RunTree::fold() {
  std::vector<Block> blocks = take_blocks();
  require(!blocks.empty(), "a tree is folded only once it has runs");
  const auto lower = [](const Block& a, const Block& b) {
    return std::countr_zero(a.begin) < std::countr_zero(b.begin);
  };
  while (blocks.size() > 1) {
    const auto right = std::min_element(blocks.begin() + 1, blocks.end(), lower);
    (right - 1)->absorb(*right);
    blocks.erase(right);
  }
  return std::move(blocks.front());
}

}  // namespace etasweep
