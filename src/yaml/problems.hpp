// Collects what is wrong with the input, so that all of it is told at once.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace etasweep::yaml {

/// A position in a file, counted from 1. Line 0 stands for a whole file, or for a --set.
struct Place {
  std::string_view source;
  int line = 0;
  int column = 0;
};

class Problems {
 public:
  /// A repeat of the same message at the same place is dropped.
  void add(const Place& place, const std::string& message);

  /// Counts repeats too, so that a change tells whether a step went wrong.
  std::size_t count() const { return count_; }

  /// Throws InputError, with each source's problems in the order of its lines.
  void throw_if_any() const;

 private:
  struct Entry {
    std::size_t source = 0;
    int line = 0;
    std::string text;
  };

  std::vector<std::string> sources_;
  std::vector<Entry> entries_;
  std::set<std::string> seen_;
  std::size_t count_ = 0;
  bool overflowed_ = false;
};

/// A user's text made fit for a message: short, and free of control characters.
std::string excerpt(std::string_view text);

/// "1,200,000", or "1e+30" for a count too large to spell out.
std::string format_count(double count);

}  // namespace etasweep::yaml
