// Which of a run's reused examples make up each batch.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "random/streams.hpp"

namespace etasweep::training {

/// In the order of the choices of the parameter `sampling`.
enum class Sampling : std::uint8_t { subset, replace, shuffle };

struct Batches {
  double examples = 0;  ///< P; infinite if they are fresh.
  double size = 1;      ///< B, which only under `replace` exceeds P.
  Sampling sampling = Sampling::subset;

  /// Whether every step takes each example once.
  bool are_full() const { return sampling != Sampling::replace && size == examples; }

  /// The covariance of a batch's mean over that of one example. `shuffle` gets that of `subset`.
  double noise_share() const;
};

class Sampler {
 public:
  /// For fewer than 2^32 examples.
  Sampler(const Batches& batches, const Hash128& key, std::uint32_t run);

  /// The rows of the next batch, until the next call. A full batch has them in their order.
  std::span<const std::uint32_t> next();

  void transfer(Transfer& io) { io(stream_, uniforms_, used_, rows_, in_epoch_); }

 private:
  std::uint32_t draw_below(std::size_t bound);

  Batches batches_;
  RunStream stream_;
  std::array<double, 64> uniforms_{};
  std::size_t used_ = uniforms_.size();
  std::vector<std::uint32_t> rows_;  // The batch under `replace`, and else a permutation.
  std::size_t in_epoch_ = 0;
};

}  // namespace etasweep::training
