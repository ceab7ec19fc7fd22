#include "store/lock.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmath>
#include <utility>

#include "core/clock.hpp"
#include "core/text.hpp"

namespace etasweep {
namespace {

// By the file server's clock against ours.
double seconds_since_change(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return 0;
  const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
  return now.count() - static_cast<double>(status.st_mtim.tv_sec) -
         1e-9 * static_cast<double>(status.st_mtim.tv_nsec);
}

}  // namespace

void require_folder(const ArchivePaths& paths) {
  const std::string folder = paths.archive().substr(0, paths.archive().rfind('/') + 1);
  if (!folder.empty() && ::access(folder.c_str(), F_OK) != 0)
    throw InputError(fmt::format("{}: there is no folder {}; create it first", paths.archive(), folder));
}

lease::Lease take_lease(const ArchivePaths& paths, StopToken stop,
                        std::function<void(const std::string&)> tell) {
  constexpr double pause = 0.02;
  constexpr double patience = 0.3;  // A process that was just killed may take a moment to end.
  lease::Lease lease(lease::this_site(), paths.lock());
  for (const Stopwatch waiting; !lease.try_take(pause); lease::this_site().sleep(pause)) {
    require_folder(paths);
    stop.poll();
    if (tell && waiting.seconds() > 2) {
      std::exchange(tell,
                    {})(fmt::format("{}: its last writer, {}, is silent; taking over if it stays so for {}\n",
                                    paths.archive(), lease.rival(), format_duration(lease::term_seconds())));
    }
    if (lease.rival_is_alive() && waiting.seconds() > patience) {
      throw IoError(
          fmt::format("{} is locked: another etasweep is already writing it ({}); wait for it, or name "
                      "another archive with -o",
                      paths.archive(), lease.rival()));
    }
  }
  return lease;
}

WriterLock::WriterLock(const ArchivePaths& paths, lease::Lease taken)
    : archive_(paths.archive()), lease_(std::move(taken)), renewing_([this] { renew_regularly(); }) {}

WriterLock::~WriterLock() {
  {
    const std::lock_guard lock(mutex_);
    ending_ = true;
  }
  wake_.notify_one();
  renewing_.join();
}

void WriterLock::renew_regularly() {
  std::unique_lock lock(mutex_);
  const std::chrono::duration<double> beat(lease_.beat_seconds());
  while (!lost_ && !wake_.wait_for(lock, beat, [this] { return ending_; })) {
    try {
      lost_ = !lease_.renew();
    } catch (const IoError&) {  // NOLINT(bugprone-empty-catch): the journal reports a failing disk.
    }
  }
}

void WriterLock::check() const {
  if (lost_)
    throw Superseded(archive_ + " has been taken over by another etasweep, while this one was silent");
}

void WriterLock::confirm() {
  const std::lock_guard lock(mutex_);
  lost_ = lost_ || !lease_.renew();
  check();
}

std::optional<Writer> current_writer(const ArchivePaths& paths) {
  lease::Site& site = lease::this_site();
  const std::string path = paths.lock();
  const std::optional<std::string> text = site.read(path);
  if (!text) return std::nullopt;
  const std::optional<lease::Holder> holder = lease::Holder::parse(*text);
  if (!holder) return site.is_pinned(path) ? std::optional(Writer{text->substr(0, 300)}) : std::nullopt;
  const lease::Life life = site.life_of(holder->process);
  if (life == lease::Life::ended) return std::nullopt;

  const double term = lease::term_seconds();
  const double age = seconds_since_change(path);
  Writer writer{holder->process.name()};
  if (std::abs(age) < term) return writer;
  // The clocks may disagree, so look for a few beats.
  for (const Stopwatch watching; watching.seconds() < term / 8; site.sleep(0.05)) {
    if (const std::optional<std::string> now = site.read(path); now != text)
      return now ? std::optional(writer) : std::nullopt;
  }
  writer.silent_seconds = std::max(age, term / 8);
  return life == lease::Life::alive || site.is_pinned(path) ? std::optional(writer) : std::nullopt;
}

}  // namespace etasweep
