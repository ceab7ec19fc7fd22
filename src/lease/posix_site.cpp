#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <thread>

#include "core/clock.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "lease/site.hpp"

namespace etasweep::lease {
namespace {

// ESTALE is how NFS says that another host has removed the file.
bool is_gone(int error) { return error == ENOENT || error == ESTALE; }

struct flock whole_file() {
  struct flock range {};
  range.l_type = F_WRLCK;
  range.l_whence = SEEK_SET;
  return range;
}

class PosixSheet final : public Sheet {
 public:
  static std::unique_ptr<PosixSheet> open(const std::string& path, int flags) {
    const int descriptor = ::open(path.c_str(), flags | O_CLOEXEC, 0666);
    if (descriptor >= 0) return std::make_unique<PosixSheet>(path, descriptor);
    if (!is_gone(errno) && errno != EEXIST) throw_system_error("cannot open " + path);
    return nullptr;
  }

  PosixSheet(std::string path, int descriptor) : path_(std::move(path)), descriptor_(descriptor) {}
  PosixSheet(const PosixSheet&) = delete;
  PosixSheet& operator=(const PosixSheet&) = delete;
  ~PosixSheet() override { ::close(descriptor_); }

  bool write(std::string_view bytes) override {
    for (std::size_t done = 0; done < bytes.size();) {
      const ssize_t count =
          ::pwrite(descriptor_, &bytes[done], bytes.size() - done, static_cast<off_t>(done));
      if (count < 0 && errno != EINTR) return fail("cannot write ");
      if (count > 0) done += static_cast<std::size_t>(count);
    }
    // Readers take the whole file, so a long tail of earlier contents must not stay.
    if (length_ > 2 * bytes.size() + 4096) {
      if (::ftruncate(descriptor_, static_cast<off_t>(bytes.size())) != 0) return fail("cannot write ");
      length_ = 0;
    }
    length_ = std::max(length_, bytes.size());
    // NFS sends a file's changes at every close. Unlike fsync, that keeps no local disk busy.
    return ::close(::fcntl(descriptor_, F_DUPFD_CLOEXEC, 0)) == 0 || fail("cannot write ");
  }

  void pin() override {
    struct flock range = whole_file();
    ::fcntl(descriptor_, F_OFD_SETLK, &range);
  }

  bool is_pinned() const {
    struct flock range = whole_file();
    return ::fcntl(descriptor_, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
  }

  std::optional<std::string> read() const {
    std::string bytes;
    char buffer[1 << 16];
    while (const ssize_t count = ::read(descriptor_, buffer, sizeof buffer)) {
      if (count < 0 && errno != EINTR && !fail("cannot read ")) return std::nullopt;
      if (count > 0) bytes.append(buffer, static_cast<std::size_t>(count));
    }
    return bytes;
  }

 private:
  bool fail(const char* action) const {
    if (!is_gone(errno)) throw_system_error(action + path_);
    return false;
  }

  std::string path_;
  int descriptor_;
  std::size_t length_ = 0;
};

std::string first_line(const std::string& path) {
  std::string line;
  std::getline(std::ifstream(path), line);
  return line;
}

// The fields of /proc/ID/stat that follow the name: the state is the first, and the start the twentieth.
std::vector<std::string> process_fields(std::uint64_t id) {
  const std::string line = first_line(fmt::format("/proc/{}/stat", id));
  std::vector<std::string> fields = split(line.substr(line.rfind(')') + 1), ' ');
  if (fields.size() < 20) fields.clear();
  return fields;
}

class PosixSite final : public Site {
 public:
  PosixSite() {
    char host[256] = {};
    ::gethostname(host, sizeof host - 1);
    host_ = host;
    const std::string boot = first_line("/proc/sys/kernel/random/boot_id");
    if (struct stat space{}; !boot.empty() && ::stat("/proc/self/ns/pid", &space) == 0)
      kernel_ = fmt::format("{}/{}", boot, space.st_ino);
  }

  double now() override { return clock_.seconds(); }
  void sleep(double seconds) override { std::this_thread::sleep_for(std::chrono::duration<double>(seconds)); }

  std::string token() override {
    std::uint64_t bits = 0;
    if (::getentropy(&bits, sizeof bits) != 0) throw_system_error("cannot draw an identifier");
    return fmt::format("{:016x}", bits);
  }

  Process self() override {
    const auto id = static_cast<std::uint64_t>(::getpid());
    const std::vector<std::string> fields = process_fields(id);
    return {host_, kernel_, id, fields.empty() ? 0 : std::stoull(fields[19])};
  }

  Life life_of(const Process& process) override {
    if (kernel_.empty() || process.kernel != kernel_ || process.host != host_) return Life::unknown;
    if (::kill(static_cast<pid_t>(process.id), 0) != 0 && errno == ESRCH) return Life::ended;
    const std::vector<std::string> fields = process_fields(process.id);
    if (fields.empty()) return Life::unknown;  // A site may hide other users' processes.
    return fields[0] != "Z" && std::stoull(fields[19]) == process.start ? Life::alive : Life::ended;
  }

  std::unique_ptr<Sheet> create(const std::string& path) override {
    return PosixSheet::open(path, O_RDWR | O_CREAT | O_EXCL);
  }

  std::unique_ptr<Sheet> open(const std::string& path) override { return PosixSheet::open(path, O_RDWR); }

  std::optional<std::string> read(const std::string& path) override {
    const std::unique_ptr<PosixSheet> file = PosixSheet::open(path, O_RDONLY);
    return file ? file->read() : std::nullopt;
  }

  bool is_pinned(const std::string& path) override {
    const std::unique_ptr<PosixSheet> file = PosixSheet::open(path, O_RDONLY);
    return file && file->is_pinned();
  }

  bool rename(const std::string& from, const std::string& to) override {
    if (std::rename(from.c_str(), to.c_str()) == 0) return true;
    if (!is_gone(errno)) throw_system_error("cannot rename " + from + " to " + to);
    return false;
  }

  void remove(const std::string& path) override { std::remove(path.c_str()); }

  void make_folder(const std::string& path) override {
    if (::mkdir(path.c_str(), 0777) != 0 && errno != EEXIST)
      throw_system_error("cannot make the folder " + path);
  }

  std::vector<std::string> list(const std::string& folder) override {
    std::vector<std::string> names;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(folder, error), end; entry != end; entry.increment(error))
      names.push_back(entry->path().filename());
    return names;
  }

 private:
  Stopwatch clock_;
  std::string host_;
  std::string kernel_;
};

}  // namespace

Site& this_site() {
  static PosixSite site;
  return site;
}

}  // namespace etasweep::lease
