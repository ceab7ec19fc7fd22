#include "cli/stopping.hpp"

#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <thread>
#include <utility>

#include "core/error.hpp"
#include "core/parameter.hpp"
#include "mpi/launcher.hpp"
#include "submit/queue.hpp"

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

double seconds_until(double time) { return time - static_cast<double>(std::time(nullptr)); }

void sleep_until(double time) {
  std::this_thread::sleep_for(std::chrono::duration<double>(std::clamp(seconds_until(time), 0.0, 1e9)));
}

// SLURM_JOB_END_TIME is the end that the job had when it began, so squeue is asked shortly before acting on
// it. An end that has long passed is one that is not enforced.
void watch_slurm_job() try {
  constexpr double seconds_for_asking = 10;
  const std::optional<long> first_end = mpi::environment_number("SLURM_JOB_END_TIME");
  double end = first_end ? static_cast<double>(*first_end) : submit::end_of_own_job().value_or(infinity);
  while (std::isfinite(end) && seconds_until(end) > -3600) {
    const double left = seconds_until(end);
    const double stop = end - std::min(std::clamp(left / 10, 5.0, 60.0), std::max(left, 0.0) / 2);
    sleep_until(stop - seconds_for_asking);
    const double present_end = submit::end_of_own_job().value_or(end);
    if (std::exchange(end, present_end) < present_end) continue;
    sleep_until(stop);
    on_stop_signal(SIGALRM);
    return;
  }
} catch (const IoError&) {  // NOLINT(bugprone-empty-catch): SLURM's own signal still stops the sweep.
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

void stop_before_slurm_job_ends() {
  if (std::getenv("SLURM_JOB_ID") != nullptr || std::getenv("SLURM_JOB_END_TIME") != nullptr)
    std::thread(watch_slurm_job).detach();
}

}  // namespace etasweep::cli
