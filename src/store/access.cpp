#include "store/access.hpp"

#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>

namespace etasweep {

void copy_access(const std::string& original, const File& file) {
  struct stat old {};
  if (::stat(original.c_str(), &old) != 0) return;
  const int descriptor = file.descriptor();
  const bool has_group = ::fchown(descriptor, old.st_uid, old.st_gid) == 0 ||
                         ::fchown(descriptor, static_cast<uid_t>(-1), old.st_gid) == 0;
  const mode_t beyond_others = S_IRWXG & ~((old.st_mode & S_IRWXO) << 3);
  ::fchmod(descriptor, old.st_mode & 0777 & ~(has_group ? 0 : beyond_others));

  std::string list(XATTR_SIZE_MAX, '\0');
  for (const char* name : {"system.posix_acl_access", "system.nfs4_acl"}) {
    const ssize_t size = ::getxattr(original.c_str(), name, list.data(), list.size());
    if (size >= 0) ::fsetxattr(descriptor, name, list.data(), static_cast<std::size_t>(size), 0);
    if (size < 0 && errno == ENODATA)
      ::fremovexattr(descriptor, name);  // One that the folder has handed down.
  }
}

}  // namespace etasweep
