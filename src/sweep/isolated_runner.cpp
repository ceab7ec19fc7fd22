#include "sweep/isolated_runner.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <thread>
#include <utility>

#include "core/clock.hpp"
#include "core/process.hpp"

namespace etasweep {
namespace {

// Alone with the child. More than one, since anything may be killed once.
constexpr int attempts_at_a_task = 2;

// A message is its length and its bytes. Both return false if the other side has gone.
bool send_message(int socket, const std::string& message) {
  const std::string bytes = to_bytes(message);
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count = ::send(socket, &bytes[done], bytes.size() - done, MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) done += static_cast<std::size_t>(count);
  }
  return true;
}

bool receive_bytes(int socket, std::string& bytes, std::size_t size) {
  bytes.resize(size);
  for (std::size_t done = 0; done < size;) {
    const ssize_t count = ::recv(socket, &bytes[done], size - done, 0);
    if (count == 0 || (count < 0 && errno != EINTR)) return false;
    if (count > 0) done += static_cast<std::size_t>(count);
  }
  return true;
}

bool receive_message(int socket, std::string& message) {
  return receive_bytes(socket, message, sizeof(std::uint64_t)) &&
         receive_bytes(socket, message, from_bytes<std::uint64_t>(message));
}

std::string cause_of_death(int status) {
  if (!WIFSIGNALED(status)) return fmt::format("exit status {}", WEXITSTATUS(status));
  return fmt::format("signal {}: {}{}", WTERMSIG(status), ::strsignal(WTERMSIG(status)),
                     WTERMSIG(status) == SIGKILL ? ", as when memory runs out" : "");
}

void append_report(Report& all, const Report& more) {
  all.tasks.push_back(more.tasks.empty() ? TaskProgress() : more.tasks.front());
  all.frames += more.frames;
  all.spent_states.insert(all.spent_states.end(), more.spent_states.begin(), more.spent_states.end());
  all.messages.insert(all.messages.end(), more.messages.begin(), more.messages.end());
}

}  // namespace

Report IsolatedRunner::run(const Bundle& bundle, StopToken stop) {
  if (std::optional<Report> report = attempt(bundle, stop)) return std::move(*report);
  Report all;
  const Stopwatch clock;
  for (const Task& task : bundle.tasks) {
    std::optional<Report> report;
    for (int i = 0; i < attempts_at_a_task && !report; ++i)
      report = attempt({.tasks = {task}, .budget_seconds = bundle.budget_seconds}, stop);
    append_report(all, report ? *report
                              : runner_.fail(task, "it keeps killing its worker (" +
                                                       cause_of_death(last_status_) + ")"));
    if (clock.seconds() > bundle.budget_seconds) break;
  }
  return all;
}

// Empty if the child died of it.
std::optional<Report> IsolatedRunner::attempt(const Bundle& bundle, StopToken stop) {
  if (stop.requested()) return Report();
  if (child_ == 0) start_child();
  std::string answer;
  if (send_message(socket_, to_bytes(bundle))) {
    for (pollfd ready{.fd = socket_, .events = POLLIN}; ::poll(&ready, 1, 50) <= 0;) {
      if (stop.requested()) ::shutdown(socket_, SHUT_WR);
    }
    if (receive_message(socket_, answer)) return from_bytes<Report>(answer);
  }
  end_child();
  return stop.requested() ? std::optional(Report()) : std::nullopt;
}

void IsolatedRunner::start_child() {
  int ends[2];
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    throw_system_error("cannot start a worker");
  // Not by its name, under which another build may have been installed since.
  child_ = spawn("/proc/self/exe", runner_.briefing().worker_command, {ends[1], STDOUT_FILENO, STDERR_FILENO})
               .value_or(0);
  ::close(ends[1]);
  socket_ = ends[0];
  if (child_ == 0) throw_system_error("cannot start a worker");
  send_message(socket_, to_bytes(runner_.briefing()));
}

void IsolatedRunner::end_child() {
  if (socket_ >= 0) ::close(std::exchange(socket_, -1));
  if (child_ != 0) last_status_ = wait_for(std::exchange(child_, 0));
}

void serve_parent(const Models& models) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  // The parent gets the same signals, and decides.
  for (const int number : {SIGUSR1, SIGTERM, SIGINT, SIGHUP}) std::signal(number, [](int) {});
  static std::atomic<bool> hung_up = false;
  std::thread([] {
    for (pollfd parent{.fd = STDIN_FILENO, .events = POLLRDHUP}; ::poll(&parent, 1, -1) <= 0;) continue;
    hung_up = true;
  }).detach();

  std::string message;
  if (!receive_message(STDIN_FILENO, message)) return;
  const Runner runner(from_bytes<Briefing>(message), models);
  while (receive_message(STDIN_FILENO, message))
    send_message(STDIN_FILENO, to_bytes(runner.run(from_bytes<Bundle>(message), StopToken(hung_up))));
}

}  // namespace etasweep
