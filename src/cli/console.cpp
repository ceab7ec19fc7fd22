#include "cli/console.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <nlohmann/json.hpp>
#include <utility>

#include "core/json.hpp"
#include "core/text.hpp"

namespace etasweep::cli {
namespace {

constexpr int failures_shown = 10;
constexpr int bar_width = 24;
constexpr double longest_silence = 300;

void to_standard_error(const std::string& text) { std::fputs(text.c_str(), stderr); }

std::string figures(const SweepProgress& progress) {
  const bool has_runs = progress.runs_done > 0;
  const double rate =
      static_cast<double>(has_runs ? progress.runs_done : progress.theories_done) / progress.elapsed_seconds;
  return fmt::format("{:3.0f}%  {:.{}f} {}/s  {} left{}", std::floor(100 * progress.forecast.fraction_done),
                     rate, rate < 10 ? 2 : 0, has_runs ? "runs" : "points",
                     format_duration(std::ceil(progress.forecast.seconds_left)),
                     progress.failed_points > 0 ? fmt::format("  {} failed", progress.failed_points) : "");
}

// The program that listens has started this sweep, which should not outlive it.
void emit(const Json& event) {
  std::fputs((json_line(event) + "\n").c_str(), stdout);
  if (std::fflush(stdout) != 0) std::raise(SIGTERM);
}

std::size_t terminal_width() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

Console::Console(bool quiet, bool events)
    : quiet_(quiet), events_(events), is_terminal_(::isatty(STDERR_FILENO) != 0) {}

void Console::clear_bar() {
  if (std::exchange(has_bar_, false)) std::fputs("\r\x1b[K", stderr);
}

void Console::inform(const std::string& lines) {
  clear_bar();
  if (!quiet_) to_standard_error(lines);
}

void Console::warn(const std::string& line) {
  clear_bar();
  to_standard_error("etasweep: " + line + "\n");
}

void Console::report_failure(const std::string& line) {
  if (++failures_ <= failures_shown) warn(line);
  if (failures_ == failures_shown + 1) warn("further failures are not shown here");
}

void Console::announce(const std::vector<Study>& studies) const {
  Json names = Json::array();
  for (const Study& study : studies) names.push_back(study.header.name);
  if (events_) emit({{"studies", names}});
}

void Console::show(const SweepProgress& progress) {
  if (events_)
    emit({{"fraction_done", progress.forecast.fraction_done},
          {"seconds_left", progress.forecast.seconds_left}});
  if (quiet_) return;
  if (is_terminal_) {
    const auto filled = static_cast<std::size_t>(bar_width * progress.forecast.fraction_done);
    const std::string line =
        fmt::format("[{:.<{}}] {}", std::string(filled, '#'), bar_width, figures(progress));
    to_standard_error("\r" + line.substr(0, terminal_width() - 1) + "\x1b[K");
    has_bar_ = true;
  } else if (progress.elapsed_seconds >= next_line_at_) {
    next_line_at_ += std::min(next_line_at_, longest_silence);
    to_standard_error(
        fmt::format("after {}: {}\n", format_duration(progress.elapsed_seconds), trim(figures(progress))));
  }
}

}  // namespace etasweep::cli
