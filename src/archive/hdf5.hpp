// The few parts of HDF5's C interface that the archive needs. Every failure throws IoError.
// HDF5 need not be thread-safe: threads take turns here.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace etasweep::h5 {

using Shape = std::vector<std::size_t>;

enum class Type { float64, int64, int32, int8, bytes, text };

/// How numbers are stored. `sparse` suits rows that are mostly padding: each is compressed by itself, and
/// what is never written takes no room.
enum class Packing { dense, sparse };

/// For rows of so many values, of which the mean row holds only some. A sparse row costs about 32 more.
inline Packing packing_for(double values, double held) {
  return values > 2 * held + 32 ? Packing::sparse : Packing::dense;
}

/// Of a file.
struct ByteRange {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

/// An open object. Copies share it.
class Handle {
 public:
  Handle() = default;
  explicit Handle(std::int64_t id) : id_(id) {}
  Handle(const Handle& other);
  Handle& operator=(Handle other) noexcept;
  ~Handle();

  std::int64_t id() const { return id_; }

 private:
  std::int64_t id_ = -1;
};

class Object {
 public:
  /// The path within the file.
  std::string path() const;

  std::optional<std::string> text_attribute(const std::string& name) const;
  std::optional<std::uint64_t> integer_attribute(const std::string& name) const;
  void set_attribute(const std::string& name, const std::string& text) const;
  void set_attribute(const std::string& name, std::uint64_t number) const;

 protected:
  explicit Object(const Handle& handle) : handle_(handle) {}
  Handle handle_;
};

/// Read and written by rows, that is, along its first axis.
class Dataset : public Object {
 public:
  explicit Dataset(const Handle& handle);

  const Shape& shape() const { return shape_; }
  std::size_t rows() const { return shape_.front(); }
  std::size_t row_size() const;
  bool is_text() const;

  /// The same dataset, as if its second axis had no more than `width` entries.
  Dataset narrowed(std::size_t width) const;

  /// Numbers of any stored type, row after row.
  std::vector<double> numbers(std::size_t first_row, std::size_t row_count) const;
  std::vector<double> numbers() const { return numbers(0, rows()); }

  /// Far slower than numbers.
  std::vector<std::string> texts(std::size_t first_row, std::size_t row_count) const;
  std::vector<std::string> texts() const { return texts(0, rows()); }

  std::string bytes() const;

  void write(std::size_t first_row, std::span<const double> numbers) const;
  void write(std::size_t first_row, const std::vector<std::string>& texts) const;
  void write_bytes(const std::string& bytes) const;

  void make_scale(const std::string& name) const;
  void attach_scale(unsigned axis, const Dataset& scale) const;

 private:
  void read_rows(std::int64_t type, std::size_t first_row, std::size_t row_count, void* data) const;
  void write_rows(std::int64_t type, std::size_t first_row, std::size_t row_count, const void* data) const;

  Shape shape_;
};

class Group : public Object {
 public:
  explicit Group(const Handle& handle) : Object(handle) {}

  /// The names of its members, sorted.
  std::vector<std::string> members() const;
  bool has(const std::string& name) const;
  bool has_group(const std::string& name) const;
  Group group(const std::string& name) const;
  Dataset dataset(const std::string& name) const;

  Group create_group(const std::string& name) const;

  /// Numbers are stored in checksummed chunks, and a float64 that is never written reads as NaN.
  Dataset create_dataset(const std::string& name, Type type, const Shape& shape,
                         Packing packing = Packing::dense) const;

  /// Where the datasets in and below it lie that are not in checksummed chunks.
  std::vector<ByteRange> unchecked_ranges() const;
};

/// Opened without HDF5's own lock, which makes readers and the writer refuse each other and fails on some
/// network file systems. The file closes with the last of its objects.
class File : public Group {
 public:
  static File open(const std::string& path);
  static File create(const std::string& path);

  void flush() const;

 private:
  using Group::Group;
};

}  // namespace etasweep::h5
