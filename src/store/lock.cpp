#include "store/lock.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <thread>

#include "core/error.hpp"

namespace etasweep {
namespace {

struct flock whole_file() {
  struct flock range {};
  range.l_type = F_WRLCK;
  range.l_whence = SEEK_SET;
  return range;
}

// The last holder removes the file, perhaps after we opened it: a lock on that inode would guard nothing.
bool still_has_its_name(const File& file) {
  struct stat opened {};
  struct stat named {};
  return ::fstat(file.descriptor(), &opened) == 0 && ::stat(file.path().c_str(), &named) == 0 &&
         opened.st_ino == named.st_ino;
}

void name_the_holder(const File& file) {
  char host[256] = {};
  ::gethostname(host, sizeof host - 1);
  try {
    if (::ftruncate(file.descriptor(), 0) == 0) file.write(fmt::format("process {} on {}", ::getpid(), host));
  } catch (const IoError&) {  // NOLINT(bugprone-empty-catch): the name is a courtesy; the journal reports a
                              // full disk.
  }
}

}  // namespace

WriterLock::WriterLock(const ArchivePaths& paths) {
  // A process that was just killed may take a moment to let go.
  constexpr int patience = 30;
  for (int attempt = 0;; ++attempt) {
    File file(paths.lock(), O_RDWR | O_CREAT);
    struct flock range = whole_file();
    exclusive_ = ::fcntl(file.descriptor(), F_OFD_SETLK, &range) == 0;
    const bool taken = !exclusive_ && (errno == EAGAIN || errno == EACCES);
    if (!taken && (!exclusive_ || still_has_its_name(file))) {
      name_the_holder(file);
      file_ = std::move(file);
      return;
    }
    if (attempt >= patience) {
      throw IoError(
          fmt::format("{} is locked: another etasweep is already writing it ({}); wait for it, or name "
                      "another archive with -o",
                      paths.archive(), file.read(0, 300)));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

WriterLock::~WriterLock() {
  if (file_) discard_file(file_->path());
}

bool is_being_written(const ArchivePaths& paths) {
  const std::optional<File> file = File::open_if_present(paths.lock());
  struct flock range = whole_file();
  return file && ::fcntl(file->descriptor(), F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

}  // namespace etasweep
