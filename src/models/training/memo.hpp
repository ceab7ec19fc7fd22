// Results that neighbouring points of a sweep share.
#pragma once

#include <map>

namespace etasweep::training {

/// Remembers the values of a pure function, and forgets them all when it holds `capacity`. Not thread-safe:
/// keep one for each thread.
template <class Key, class Value, std::size_t capacity = 256>
class Memo {
 public:
  /// The reference lasts until the next call.
  template <class Compute>
  const Value& get(const Key& key, Compute compute) {
    if (const auto found = values_.find(key); found != values_.end()) return found->second;
    if (values_.size() >= capacity) values_.clear();
    return values_.emplace(key, compute()).first->second;
  }

 private:
  std::map<Key, Value> values_;
};

}  // namespace etasweep::training
