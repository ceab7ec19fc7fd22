#include "data/host_array.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include "core/error.hpp"
#include "core/text.hpp"

namespace etasweep::data {
namespace {

constexpr std::size_t label_doubles = 8;  // The identity comes before the values, once they are complete.

// One byte, chosen by the identity, of an empty file that each user has on each host.
class FillingLock {
 public:
  explicit FillingLock(const Hash128& identity)
      : descriptor_(::shm_open(fmt::format("/etasweep-{}", ::geteuid()).c_str(), O_RDWR | O_CREAT, 0600)) {
    struct stat status {};
    if (descriptor_ < 0 || ::fstat(descriptor_, &status) != 0 || status.st_uid != ::geteuid()) return;
    struct flock byte {
      .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = static_cast<off_t>(identity.low >> 2), .l_len = 1
    };
    while (::fcntl(descriptor_, F_OFD_SETLKW, &byte) != 0 && errno == EINTR) {
    }
  }
  FillingLock(const FillingLock&) = delete;
  FillingLock& operator=(const FillingLock&) = delete;
  ~FillingLock() {
    if (descriptor_ >= 0) ::close(descriptor_);
  }

 private:
  int descriptor_;
};

std::shared_ptr<void> attach(int segment, int flags) {
  void* const address = ::shmat(segment, nullptr, flags);
  if (reinterpret_cast<std::intptr_t>(address) == -1) return nullptr;
  return {address, [](void* attached) { ::shmdt(attached); }};
}

// A segment that is marked for removal has no key, so it is looked for among the user's own of that size.
std::shared_ptr<void> find_segment(const Hash128& identity, std::size_t bytes) {
  shmid_ds status{};
  const int last = ::shmctl(0, SHM_INFO, &status);
  for (int index = 0; index <= last; ++index) {
    const int segment = ::shmctl(index, SHM_STAT, &status);
    if (segment < 0 || status.shm_perm.cuid != ::geteuid() || status.shm_segsz != bytes) continue;
    std::shared_ptr<void> memory = attach(segment, SHM_RDONLY);
    if (memory && std::memcmp(memory.get(), &identity, sizeof identity) == 0) return memory;
  }
  return nullptr;
}

std::shared_ptr<void> new_memory(std::size_t bytes) {
  if (const int segment = ::shmget(IPC_PRIVATE, bytes, 0600); segment >= 0) {
    std::shared_ptr<void> memory = attach(segment, 0);
    ::shmctl(segment, IPC_RMID, nullptr);
    if (memory) return memory;
  }
  void* const address = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (address == MAP_FAILED)
    throw_system_error("cannot hold a data set of " + format_bytes(static_cast<double>(bytes)));
  return {address, [bytes](void* mapped) { ::munmap(mapped, bytes); }};
}

}  // namespace

HostArray::HostArray(const Hash128& identity, std::size_t size,
                     const std::function<void(std::span<double>)>& fill)
    : size_(size) {
  const std::size_t bytes = (label_doubles + size) * sizeof(double);
  const FillingLock lock(identity);
  memory_ = find_segment(identity, bytes);
  if (memory_) return;
  memory_ = new_memory(bytes);
  fill({static_cast<double*>(memory_.get()) + label_doubles, size});
  std::memcpy(memory_.get(), &identity, sizeof identity);
}

std::span<const double> HostArray::values() const {
  return {static_cast<const double*>(memory_.get()) + label_doubles, size_};
}

}  // namespace etasweep::data
