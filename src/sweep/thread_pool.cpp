#include "sweep/thread_pool.hpp"

#include <pthread.h>

#include <chrono>
#include <utility>

#include "sweep/isolated_runner.hpp"

namespace etasweep {

ThreadPool::ThreadPool(Runner runner, std::size_t threads) : runner_(std::move(runner)), seats_(threads) {}

ThreadPool::~ThreadPool() {
  stopping_ = true;
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  for (Seat& seat : seats_) {
    seat.wake.notify_one();
    if (seat.thread.joinable()) seat.thread.join();
  }
}

void ThreadPool::send(std::size_t worker, Bundle bundle) {
  Seat& seat = seats_.at(worker);
  {
    const std::lock_guard lock(mutex_);
    seat.bundle = std::move(bundle);
  }
  if (!seat.thread.joinable()) seat.thread = std::thread([this, worker] { work(worker); });
  seat.wake.notify_one();
}

std::optional<Delivery> ThreadPool::receive(double seconds) {
  std::unique_lock lock(mutex_);
  const auto has_news = [this] { return error_ || !deliveries_.empty(); };
  if (seconds > 0) delivered_.wait_for(lock, std::chrono::duration<double>(seconds), has_news);
  if (error_) std::rethrow_exception(error_);
  if (deliveries_.empty()) return std::nullopt;
  Delivery delivery = std::move(deliveries_.front());
  deliveries_.pop_front();
  return delivery;
}

void ThreadPool::work(std::size_t worker) {
  ::pthread_setname_np(::pthread_self(), "compute");  // For top -H, and for the benchmarks.
  Seat& seat = seats_[worker];
  IsolatedRunner isolated(runner_);
  std::unique_lock lock(mutex_);
  while (true) {
    seat.wake.wait(lock, [&] { return closing_ || seat.bundle; });
    if (closing_) return;
    const Bundle bundle = *std::exchange(seat.bundle, std::nullopt);
    lock.unlock();
    try {
      const StopToken stop(stopping_);
      Report report = bundle.isolated && !runner_.briefing().worker_command.empty()
                          ? isolated.run(bundle, stop)
                          : runner_.run(bundle, stop);
      lock.lock();
      deliveries_.push_back({worker, std::move(report)});
    } catch (...) {
      if (!lock.owns_lock()) lock.lock();
      error_ = std::current_exception();
    }
    delivered_.notify_one();
  }
}

}  // namespace etasweep
