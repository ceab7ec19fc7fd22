// Makes a process a host of its own, named $NFS_HOST, and gives the files under $NFS_ROOT the weaknesses that
// nfs(5) describes:
//
//   local locks       a lock is seen only on the host that took it
//   stale handles     an open file that has lost its last name gives ESTALE
//   late visibility   failed lookups, attributes and listings are kept for $NFS_CACHE seconds, or until this
//                     process changes their folder; writes stay here until the file is closed or synced
//
// With $NFS_HOLD, the first read of an archive makes that file, and waits until it is removed.
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#define REAL(name) reinterpret_cast<decltype(&::name)>(dlsym(RTLD_NEXT, #name))

namespace {

std::string setting(const char* name) {
  const char* text = std::getenv(name);
  return text != nullptr ? text : "";
}

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

struct Folder {
  double expiry = 0;
  std::set<std::string> missing;
  std::map<std::string, struct stat> attributes;
  std::set<std::string> listing;
};

struct Write {
  int descriptor;
  off_t offset;  // Negative for the file's own position.
  std::string bytes;
};

struct Client {
  std::recursive_mutex mutex;
  std::string root = setting("NFS_ROOT");
  std::string hold = setting("NFS_HOLD");
  double cache_seconds = std::strtod(setting("NFS_CACHE").c_str(), nullptr);
  std::map<std::string, Folder> folders;
  std::map<ino_t, std::vector<Write>> unsent;
};

Client& client() {
  static auto* const only = new Client;  // Files are still closed while the process exits.
  return *only;
}

// Empty for what is not under the root.
std::string mounted(std::string path) {
  char folder[4096];
  if (!path.starts_with('/') && getcwd(folder, sizeof folder) != nullptr) path = folder + ("/" + path);
  return !client().root.empty() && path.starts_with(client().root) ? path : "";
}

std::string mounted(int descriptor) {
  char path[4096] = {};
  const bool named =
      readlink(("/proc/self/fd/" + std::to_string(descriptor)).c_str(), path, sizeof path - 1) > 0;
  return descriptor > STDERR_FILENO && named && path[0] == '/' ? mounted(path) : "";
}

Folder& cached(const std::string& path) {
  Folder& folder = client().folders[path];
  if (now() > folder.expiry) folder = {.expiry = now() + client().cache_seconds};
  return folder;
}

Folder& folder_of(const std::string& path) { return cached(path.substr(0, path.rfind('/'))); }

int changed(const char* name, int result) {
  const int error = errno;
  const std::lock_guard lock(client().mutex);
  if (const std::string path = mounted(name); !path.empty()) folder_of(path) = {};
  errno = error;
  return result;
}

int fail(int error) {
  errno = error;
  return -1;
}

struct stat status_of(int descriptor) {
  struct stat status {};
  fstatat(descriptor, "", &status, AT_EMPTY_PATH);
  return status;
}

// Sends what was written to the file. False if its handle is stale.
bool flush(int descriptor) {
  if (mounted(descriptor).empty()) return true;
  const std::lock_guard lock(client().mutex);
  const struct stat status = status_of(descriptor);
  for (const auto& [writer, offset, bytes] : client().unsent[status.st_ino]) {
    const ssize_t count = offset < 0 ? REAL(write)(writer, bytes.data(), bytes.size())
                                     : REAL(pwrite)(writer, bytes.data(), bytes.size(), offset);
    if (count != static_cast<ssize_t>(bytes.size())) std::abort();
  }
  client().unsent.erase(status.st_ino);
  return status.st_nlink > 0;
}

bool defer(int descriptor, const void* bytes, size_t size, off_t offset) {
  if (mounted(descriptor).empty()) return false;
  const std::lock_guard lock(client().mutex);
  client().unsent[status_of(descriptor).st_ino].push_back(
      {descriptor, offset, std::string(static_cast<const char*>(bytes), size)});
  return true;
}

bool may_read(int descriptor) {
  if (!client().hold.empty() && mounted(descriptor).ends_with(".h5")) {
    const std::string hold = client().hold;
    client().hold.clear();
    REAL(close)(creat(hold.c_str(), 0666));
    while (access(hold.c_str(), F_OK) == 0) usleep(10000);
  }
  return flush(descriptor);
}

int open_file(const char* name, int flags, mode_t mode) {
  const std::string path = mounted(name);
  if (path.empty()) return openat(AT_FDCWD, name, flags, mode);
  if ((flags & O_CREAT) != 0) return changed(name, openat(AT_FDCWD, name, flags, mode));
  const std::lock_guard lock(client().mutex);
  Folder& folder = folder_of(path);
  if (folder.missing.contains(path)) return fail(ENOENT);
  const int descriptor = openat(AT_FDCWD, name, flags, mode);
  if (descriptor < 0 && errno == ENOENT) folder.missing.insert(path);
  if (descriptor >= 0) {  // Opening renews the attributes.
    folder.attributes.erase(path);
    flush(descriptor);
  }
  return descriptor;
}

bool is_listed(DIR* directory, const char* name) {
  const std::string path = mounted(dirfd(directory));
  if (path.empty()) return true;
  const std::lock_guard lock(client().mutex);
  std::set<std::string>& listing = cached(path).listing;
  if (listing.empty()) {
    DIR* again = opendir(path.c_str());
    for (const dirent* entry = nullptr; again != nullptr && (entry = REAL(readdir)(again)) != nullptr;)
      listing.insert(entry->d_name);
    if (again != nullptr) closedir(again);
  }
  return listing.contains(name);
}

int control(int descriptor, int command, void* argument) {
  const bool locks =
      command == F_OFD_SETLK || command == F_OFD_GETLK || command == F_SETLK || command == F_GETLK;
  if (locks && !mounted(descriptor).empty()) {  // Each host locks a byte of its own.
    auto* range = static_cast<struct flock*>(argument);
    range->l_start = static_cast<off_t>(std::hash<std::string>()(setting("NFS_HOST")) >> 8);
    range->l_len = 1;
  }
  return REAL(fcntl)(descriptor, command, argument);
}

}  // namespace

extern "C" {

int gethostname(char* name, size_t size) noexcept {
  std::snprintf(name, size, "%s", setting("NFS_HOST").c_str());
  return 0;
}

int open(const char* name, int flags, ...) {
  va_list more;
  va_start(more, flags);
  const mode_t mode = va_arg(more, mode_t);
  va_end(more);
  return open_file(name, flags, mode);
}

int fcntl(int descriptor, int command, ...) {
  va_list more;
  va_start(more, command);
  void* argument = va_arg(more, void*);
  va_end(more);
  return control(descriptor, command, argument);
}

int stat(const char* name, struct stat* status) noexcept {
  const std::string path = mounted(name);
  if (path.empty()) return fstatat(AT_FDCWD, name, status, 0);
  const std::lock_guard lock(client().mutex);
  Folder& folder = folder_of(path);
  if (folder.missing.contains(path)) return fail(ENOENT);
  if (fstatat(AT_FDCWD, name, status, 0) == 0) {
    *status = folder.attributes.try_emplace(path, *status).first->second;
    return 0;
  }
  if (errno == ENOENT) folder.missing.insert(path);
  return -1;
}

dirent* readdir(DIR* directory) {
  dirent* entry = REAL(readdir)(directory);
  while (entry != nullptr && !is_listed(directory, entry->d_name)) entry = REAL(readdir)(directory);
  return entry;
}

ssize_t read(int descriptor, void* bytes, size_t size) {
  return may_read(descriptor) ? REAL(read)(descriptor, bytes, size) : fail(ESTALE);
}

ssize_t pread(int descriptor, void* bytes, size_t size, off_t offset) {
  return may_read(descriptor) ? REAL(pread)(descriptor, bytes, size, offset) : fail(ESTALE);
}

ssize_t write(int descriptor, const void* bytes, size_t size) {
  return defer(descriptor, bytes, size, -1) ? static_cast<ssize_t>(size)
                                            : REAL(write)(descriptor, bytes, size);
}

ssize_t pwrite(int descriptor, const void* bytes, size_t size, off_t offset) {
  return defer(descriptor, bytes, size, offset) ? static_cast<ssize_t>(size)
                                                : REAL(pwrite)(descriptor, bytes, size, offset);
}

int ftruncate(int descriptor, off_t size) noexcept {
  return flush(descriptor) ? REAL(ftruncate)(descriptor, size) : fail(ESTALE);
}

int fsync(int descriptor) { return flush(descriptor) ? REAL(fsync)(descriptor) : fail(ESTALE); }

int close(int descriptor) {
  const bool sent = flush(descriptor);
  const int result = REAL(close)(descriptor);
  return sent ? result : fail(ESTALE);
}

int fclose(FILE* stream) {
  flush(fileno(stream));
  return REAL(fclose)(stream);
}

int rename(const char* from, const char* to) noexcept { return changed(to, REAL(rename)(from, to)); }
int link(const char* from, const char* to) noexcept { return changed(to, REAL(link)(from, to)); }
int unlink(const char* name) noexcept { return changed(name, REAL(unlink)(name)); }
int remove(const char* name) noexcept { return changed(name, REAL(remove)(name)); }
int mkdir(const char* name, mode_t mode) noexcept { return changed(name, REAL(mkdir)(name, mode)); }

// Programs that are built for large files call these names, which on 64-bit Linux are the same functions.
int open64(const char*, int, ...) __attribute__((alias("open")));
int fcntl64(int, int, ...) __attribute__((alias("fcntl")));
ssize_t pread64(int, void*, size_t, off_t) __attribute__((alias("pread")));
ssize_t pwrite64(int, const void*, size_t, off_t) __attribute__((alias("pwrite")));
int ftruncate64(int descriptor, off_t size) noexcept { return ftruncate(descriptor, size); }
int stat64(const char* name, struct stat64* status) noexcept {
  return stat(name, reinterpret_cast<struct stat*>(status));
}
dirent64* readdir64(DIR* directory) { return reinterpret_cast<dirent64*>(readdir(directory)); }

// And those that are built for a glibc before 2.33, as conda-forge's are, call these.
int __xstat(int /*version*/, const char* name, struct stat* status) noexcept { return stat(name, status); }
int __xstat64(int /*version*/, const char* name, struct stat64* status) noexcept {
  return stat64(name, status);
}
}
