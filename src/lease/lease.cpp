#include "lease/lease.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <sstream>
#include <utility>

#include "core/duration.hpp"
#include "core/error.hpp"
#include "core/hash.hpp"

namespace etasweep::lease {

double term_seconds() {
  const char* text = std::getenv("ETASWEEP_LEASE");
  if (text == nullptr || *text == '\0') return 20;
  const double seconds = parse_seconds(text).value_or(0);
  if (seconds >= 0.1 && seconds <= 86400) return seconds;
  throw InputError(
      fmt::format("ETASWEEP_LEASE is '{}', but must be a time from 0.1s to 1d, such as 90s or 2m", text));
}

std::optional<Holder> Holder::parse(const std::string& text) {
  Holder holder;
  std::istringstream lines(text);
  std::string word;
  lines >> word >> holder.process.id >> word;
  lines.ignore();
  std::getline(lines, holder.process.host);
  std::getline(lines, holder.process.kernel);
  lines >> holder.process.start >> holder.token;
  return lines ? std::optional(holder) : std::nullopt;
}

Lease::Lease(Site& site, std::string path, double term)
    : site_(site), path_(std::move(path)), term_(term), self_{site.self(), site.token()} {}

Lease::~Lease() {
  if (!sheet_) return;
  try {
    const bool ours = is_ours();
    sheet_.reset();  // NFS would keep an open file under another name.
    if (ours) site_.remove(path_);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it then runs out by itself.
  }
}

// Always of one length, so that a reader never sees the end of one text after the start of another.
std::string Lease::own_text() const {
  return fmt::format("{}\n{}\n{} {} {:012}\n", self_.process.name(), self_.process.kernel,
                     self_.process.start, self_.token, beats_);
}

bool Lease::is_ours() const {
  const std::optional<Holder> holder = Holder::parse(site_.read(path_).value_or(""));
  return holder && holder->token == self_.token;
}

bool Lease::renew() {
  ++beats_;
  return sheet_ && sheet_->write(own_text()) && is_ours();
}

bool Lease::try_take(double pause) {
  rival_is_alive_ = false;
  sheet_ = take(path_, pause, 0);
  return sheet_ != nullptr;
}

// Removing a dead holder's file and making a new one would let two win. So the right to replace the file is
// itself a lease, named after that holder, and its winner looks again before renaming its own over it.
std::unique_ptr<Sheet> Lease::take(const std::string& path, double pause, std::size_t depth) {
  std::optional<std::string> text = site_.read(path);
  if (!text) {
    if (std::unique_ptr<Sheet> sheet = site_.create(path)) {
      try {
        sheet->pin();
        return sheet->write(own_text()) ? std::move(sheet) : nullptr;
      } catch (const IoError&) {
        site_.remove(path);
        throw;
      }
    }
    text = site_.read(path);
  }
  if (!text || !is_abandoned(path, *text, pause, depth)) return nullptr;
  const std::string claim = fmt::format("{}.{:016x}", path_, hash64(path.substr(path_.size()) + *text));
  std::unique_ptr<Sheet> sheet = take(claim, pause, depth + 1);
  if (!sheet) return nullptr;
  if (site_.read(path) == text && site_.rename(claim, path)) {
    was_seized_ = true;
    return sheet;
  }
  sheet.reset();
  site_.remove(claim);
  return nullptr;
}

bool Lease::is_abandoned(const std::string& path, const std::string& text, double pause, std::size_t depth) {
  const bool first_look = depth == watches_.size();
  if (first_look) watches_.emplace_back();
  Watch& watch = watches_[depth];
  const bool changed = std::exchange(watch.text, text) != text;
  const bool silent = watch.silence.look(site_.now(), changed, pause) >= term_;

  const std::optional<Holder> holder = Holder::parse(text);
  const Life life = holder ? site_.life_of(holder->process) : Life::unknown;
  if (life == Life::ended) return true;
  rival_ = holder ? holder->process.name() : text.substr(0, 300);
  if (holder) {
    rival_is_alive_ = life == Life::alive || (changed && !first_look);
    return silent;
  }
  // Release 1.0 gives no sign of life but the kernel's lock. An empty file has only just been made.
  rival_is_alive_ = site_.is_pinned(path);
  return !rival_is_alive_ && (silent || !text.empty());
}

}  // namespace etasweep::lease
