#include "models/training/sampler.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace etasweep::training {

double Batches::noise_share() const {
  if (sampling == Sampling::replace || std::isinf(examples)) return 1 / size;
  return are_full() ? 0 : (examples - size) / (size * (examples - 1));
}

Sampler::Sampler(const Batches& batches, const Hash128& key, std::uint32_t run)
    : batches_(batches),
      stream_(key, run, Purpose::batches),
      rows_(
          static_cast<std::size_t>(batches.sampling == Sampling::replace ? batches.size : batches.examples)) {
  std::iota(rows_.begin(), rows_.end(), 0U);
}

std::uint32_t Sampler::draw_below(std::size_t bound) {
  if (used_ == uniforms_.size()) {
    stream_.uniforms(uniforms_);
    used_ = 0;
  }
  const auto drawn = static_cast<std::size_t>(uniforms_[used_++] * static_cast<double>(bound));
  return static_cast<std::uint32_t>(std::min(drawn, bound - 1));
}

// Fisher and Yates's shuffle, as far as it is needed. It gives a uniform order from any earlier one.
std::span<const std::uint32_t> Sampler::next() {
  if (batches_.are_full()) return rows_;
  if (batches_.sampling == Sampling::replace) {
    for (std::uint32_t& row : rows_) row = draw_below(static_cast<std::size_t>(batches_.examples));
    return rows_;
  }
  const std::size_t first = in_epoch_;
  const std::size_t end = std::min(rows_.size(), first + static_cast<std::size_t>(batches_.size));
  for (std::size_t i = first; i < end; ++i) std::swap(rows_[i], rows_[i + draw_below(rows_.size() - i)]);
  if (batches_.sampling == Sampling::shuffle) in_epoch_ = end % rows_.size();
  return {&rows_[first], end - first};
}

}  // namespace etasweep::training
