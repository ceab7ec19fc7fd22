// Workers that are threads of this process. An idle one sleeps.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>

#include "sweep/runner.hpp"

namespace etasweep {

class ThreadPool final : public Workers {
 public:
  ThreadPool(Runner runner, std::size_t threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool() override;

  std::size_t size() const override { return seats_.size(); }
  void send(std::size_t worker, Bundle bundle) override;
  std::optional<Delivery> receive(double seconds) override;
  void stop() override { stopping_ = true; }

 private:
  struct Seat {
    std::optional<Bundle> bundle;
    std::condition_variable wake;
    std::thread thread;  // Started with its first bundle, so that a small job pays for no idle cores.
  };

  void work(std::size_t worker);

  Runner runner_;
  std::atomic<bool> stopping_ = false;
  std::mutex mutex_;
  std::vector<Seat> seats_;
  std::deque<Delivery> deliveries_;
  std::exception_ptr error_;
  std::condition_variable delivered_;
  bool closing_ = false;
};

}  // namespace etasweep
