// POSIX files with the guarantees that the store is built on. Every failure throws IoError.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace etasweep {

class File {
 public:
  /// `flags` as for open(2).
  File(std::string path, int flags);
  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  ~File();

  /// Empty if there is no such file.
  static std::optional<File> open_if_present(const std::string& path);

  const std::string& path() const { return path_; }
  int descriptor() const { return descriptor_; }
  std::uint64_t size() const;

  /// Shorter than `size` only at the end of the file.
  std::string read(std::uint64_t offset, std::size_t size) const;
  void write(std::string_view bytes) const;
  void sync() const;

 private:
  File() = default;

  std::string path_;
  int descriptor_ = -1;
};

/// Makes the name of a new or renamed file survive a power cut.
void sync_folder_of(const std::string& path);

void rename_file(const std::string& from, const std::string& to);

/// False, with nothing changed, if `to` exists: the file server knows that, where a lookup may be out of
/// date.
bool rename_to_new_name(const std::string& from, const std::string& to);

/// 0 if it is missing.
std::uint64_t file_size(const std::string& path);

/// For files whose survival would do no harm: it reports nothing.
void discard_file(const std::string& path);

/// Raises the limit as far as it goes.
void allow_many_open_files();

/// Sixteen hex digits that no other call, process or host gives.
std::string unique_id();

}  // namespace etasweep
