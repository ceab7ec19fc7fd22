// Large results that the threads of a process share.
#pragma once

#include <algorithm>
#include <deque>
#include <memory>
#include <mutex>

namespace etasweep::training {

/// Remembers the last `capacity` values of a pure function. One thread computes each, while the others that
/// want it wait. A value lives for as long as anyone holds it.
template <class Key, class Value, std::size_t capacity = 4>
class SharedMemo {
 public:
  template <class Compute>
  std::shared_ptr<const Value> get(const Key& key, Compute compute) {
    const std::shared_ptr<Entry> entry = entry_for(key);
    const std::lock_guard lock(entry->mutex);
    if (!entry->value) entry->value = std::make_shared<const Value>(compute());
    return entry->value;
  }

 private:
  struct Entry {
    Key key;
    std::mutex mutex;
    std::shared_ptr<const Value> value;
  };

  std::shared_ptr<Entry> entry_for(const Key& key) {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find(entries_, key, [](const auto& entry) { return entry->key; });
    if (found != entries_.end()) return *found;
    if (entries_.size() == capacity) entries_.pop_front();
    entries_.push_back(std::make_shared<Entry>());
    entries_.back()->key = key;
    return entries_.back();
  }

  std::mutex mutex_;
  std::deque<std::shared_ptr<Entry>> entries_;
};

}  // namespace etasweep::training
