// A request to stop, seen from inside a long computation.
#pragma once

#include <atomic>

namespace etasweep {

/// Thrown by StopToken::poll. It is not an error, so it does not derive from std::exception.
struct Stopped {};

class StopToken {
 public:
  /// A token that never asks to stop.
  StopToken() = default;
  explicit StopToken(const std::atomic<bool>& flag) : flag_(&flag) {}

  bool requested() const { return flag_ != nullptr && flag_->load(std::memory_order_relaxed); }

  void poll() const {
    if (requested()) throw Stopped{};
  }

 private:
  const std::atomic<bool>* flag_ = nullptr;
};

}  // namespace etasweep
