#include "cli/stopping.hpp"

#include <fmt/core.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <ctime>

#include "core/text.hpp"
#include "mpi/launcher.hpp"

namespace etasweep::cli {
namespace {

std::atomic<bool> stop_flag = false;
std::atomic<int> stop_signal = 0;

void on_stop_signal(int number) {
  stop_signal = number;
  stop_flag = true;
}

void catch_signal(int number) {
  struct sigaction action {};
  action.sa_handler = on_stop_signal;
  action.sa_flags = SA_RESTART;
  ::sigaction(number, &action, nullptr);
}

// One Ctrl-C can arrive twice: from the terminal, and from a parent that passes it on, as `report` does.
void on_interrupt(int number, siginfo_t* origin, void* /*context*/) {
  static std::atomic<bool> from_parent = false;
  static std::atomic<bool> from_others = false;
  if ((origin->si_pid == ::getppid() ? from_parent : from_others).exchange(true)) {
    std::signal(number, SIG_DFL);
    std::raise(number);
  }
  on_stop_signal(number);
}

void catch_interrupt() {
  struct sigaction action {};
  action.sa_sigaction = on_interrupt;
  action.sa_flags = SA_RESTART | SA_SIGINFO;
  ::sigaction(SIGINT, &action, nullptr);
}

std::optional<long> slurm_end_time() {
  if (const std::optional<long> end = mpi::environment_number("SLURM_JOB_END_TIME")) return end;
  const std::optional<long> job = mpi::environment_number("SLURM_JOB_ID");
  if (!job) return std::nullopt;

  // The last task of an array has the id of the whole array, for which squeue would list every task.
  const std::optional<long> array = mpi::environment_number("SLURM_ARRAY_JOB_ID");
  const std::optional<long> task = mpi::environment_number("SLURM_ARRAY_TASK_ID");
  const std::string id = array && task ? fmt::format("{}_{}", *array, *task) : std::to_string(*job);
  std::FILE* squeue =
      ::popen(fmt::format("SLURM_TIME_FORMAT=%s squeue -h -j {} -o %e 2>/dev/null", id).c_str(), "r");
  if (squeue == nullptr) return std::nullopt;
  char line[64] = {};
  const bool answered = std::fgets(line, sizeof line, squeue) != nullptr;
  ::pclose(squeue);
  const std::optional<double> end = answered ? parse_number(line) : std::nullopt;
  return end && std::isfinite(*end) ? std::optional(static_cast<long>(*end)) : std::nullopt;
}

}  // namespace

StopToken catch_stop_signals() {
  catch_signal(SIGUSR1);
  catch_signal(SIGTERM);
  catch_signal(SIGALRM);
  catch_interrupt();
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) catch_signal(SIGHUP);  // nohup keeps its meaning.
  std::signal(SIGPIPE, SIG_IGN);                                      // A lost log is no reason to stop.
  return StopToken(stop_flag);
}

void stop_after(double seconds) {
  const auto microseconds = static_cast<long>(std::clamp(seconds, 1e-6, 1e9) * 1e6);
  const itimerval timer{
      .it_value = {.tv_sec = microseconds / 1'000'000, .tv_usec = microseconds % 1'000'000}};
  ::setitimer(ITIMER_REAL, &timer, nullptr);
}

std::string stop_reason() {
  switch (stop_signal) {
    case SIGALRM:
      return "the time limit";
    case SIGUSR1:
      return "SIGUSR1";
    case SIGTERM:
      return "SIGTERM";
    case SIGINT:
      return "SIGINT";
    case SIGHUP:
      return "SIGHUP";
    default:
      return "a signal to another rank";
  }
}

// SLURM lets a job outlive its end by some seconds; an end that has long passed means it is not enforced.
std::optional<double> seconds_within_slurm_job() {
  const std::optional<long> end = slurm_end_time();
  if (!end) return std::nullopt;
  const auto left = static_cast<double>(*end - std::time(nullptr));
  if (left < -3600) return std::nullopt;
  return std::max(left - std::clamp(left / 10, 5.0, 60.0), std::max(left, 0.0) / 2);
}

}  // namespace etasweep::cli
