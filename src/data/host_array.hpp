// An array of which one user's processes on one host hold a single copy.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "core/hash.hpp"

namespace etasweep::data {

/// It is a System V segment that is marked for removal from the start, so the kernel frees it with its last
/// user, however they end. Where the system grants no such segment, each process has its own copy.
class HostArray {
 public:
  /// Finds the array of this identity, or else has `fill` make it from zeros, while other processes wait.
  HostArray(const Hash128& identity, std::size_t size, const std::function<void(std::span<double>)>& fill);

  /// They start on a cache line.
  std::span<const double> values() const;

 private:
  std::shared_ptr<void> memory_;
  std::size_t size_;
};

}  // namespace etasweep::data
