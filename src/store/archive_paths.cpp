#include "store/archive_paths.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "core/error.hpp"

namespace etasweep {
namespace {

namespace fs = std::filesystem;

// Sorted, and empty for a folder that cannot be listed.
std::vector<std::string> names_in(const fs::path& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder.empty() ? "." : folder, error)) {
    names.push_back(entry.path().filename());
  }
  std::sort(names.begin(), names.end());
  return names;
}

}  // namespace

ArchivePaths::ArchivePaths(const std::string& archive) : archive_(archive) {
  if (archive.empty()) throw InputError("the archive's name is empty");
  std::error_code error;
  for (int links = 0; links < 40 && fs::is_symlink(archive_, error); ++links) {
    archive_ = fs::path(archive_).parent_path() / fs::read_symlink(archive_);
  }
}

bool ArchivePaths::archive_exists() const { return !fingerprint().empty(); }

std::vector<std::string> ArchivePaths::saved_states() const { return names_in(states()); }

std::string ArchivePaths::journal(std::size_t number, const std::string& id) const {
  return fmt::format("{}.{:08}-{}.journal", archive_, number, id);
}

std::string ArchivePaths::fingerprint() const { return file_fingerprint(archive_); }

std::vector<std::string> ArchivePaths::siblings(std::size_t tag_length, const std::string& suffix) const {
  const std::string prefix = fs::path(archive_).filename().string() + ".";
  std::vector<std::string> paths;
  for (const std::string& name : names_in(fs::path(archive_).parent_path())) {
    const std::size_t tag_end = prefix.size() + tag_length;
    if (name.starts_with(prefix) && name.size() == tag_end + suffix.size() && name.ends_with(suffix) &&
        name.find_first_not_of("0123456789abcdef-", prefix.size()) == tag_end) {
      paths.push_back(archive_ + "." + name.substr(prefix.size()));
    }
  }
  return paths;
}

void read_until_undisturbed(const std::vector<ArchivePaths>& archives, const std::function<void()>& read) {
  const auto files = [&] {
    std::vector<std::string> marks;
    for (const ArchivePaths& paths : archives) {
      marks.push_back(paths.fingerprint());
      for (const std::string& journal : paths.journals())
        marks.push_back(::access(journal.c_str(), F_OK) == 0 ? journal : "");
    }
    return marks;
  };
  for (int attempts_left = 10;; --attempts_left) {
    const std::vector<std::string> before = files();
    try {
      return read();
    } catch (const std::runtime_error&) {
      if (files() == before) throw;
      if (attempts_left == 0)
        throw IoError("the archive keeps being replaced while it is read; read a copy of it");
    }
  }
}

std::string file_fingerprint(const std::string& path) {
  // NFS answers stat from a cache, which only opening the file renews.
  if (const int file = ::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC); file >= 0) ::close(file);
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return {};
  return fmt::format("{} {} {}.{}", status.st_ino, status.st_size, status.st_mtim.tv_sec,
                     status.st_mtim.tv_nsec);
}

}  // namespace etasweep
