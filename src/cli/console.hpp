// Messages and progress on standard error: a bar on a terminal, an occasional plain line in a log.
#pragma once

#include <string>

#include "driver/sweep.hpp"

namespace etasweep::cli {

class Console final : public Observer {
 public:
  /// With `events`, the progress also goes to standard output, as lines of JSON.
  explicit Console(bool quiet, bool events = false);
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console() override { clear_bar(); }

  /// Whole lines that --quiet leaves out.
  void inform(const std::string& lines) override;

  /// One line that even --quiet shows.
  void warn(const std::string& line) override;

  /// As `warn`, but only for the first few.
  void report_failure(const std::string& line) override;

  void show(const SweepProgress& progress) override;

  /// The first event.
  void announce(const std::vector<Study>& studies) const;

 private:
  void clear_bar();

  bool quiet_;
  bool events_;
  bool is_terminal_;
  bool has_bar_ = false;
  int failures_ = 0;
  double next_line_at_ = 5;
};

}  // namespace etasweep::cli
