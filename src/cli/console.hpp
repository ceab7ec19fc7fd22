// Messages and progress on standard error: a bar on a terminal, an occasional plain line in a log.
#pragma once

#include <string>

#include "sweep/master.hpp"

namespace etasweep::cli {

class Console {
 public:
  explicit Console(bool quiet);
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console() { clear_bar(); }

  /// Whole lines that --quiet leaves out.
  void inform(const std::string& lines);

  /// One line that even --quiet shows.
  void warn(const std::string& line);

  /// As `warn`, but only for the first few.
  void report_failure(const std::string& line);

  void show(const SweepProgress& progress);

 private:
  void clear_bar();

  bool quiet_;
  bool is_terminal_;
  bool has_bar_ = false;
  int failures_ = 0;
  double next_line_at_ = 5;
};

}  // namespace etasweep::cli
