#include "archive/seal.hpp"

#include <zlib.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "core/bytes.hpp"
#include "core/error.hpp"

namespace etasweep {
namespace {

using namespace std::string_view_literals;

// From the HDF5 File Format Specification 3.0, sections II.A and III.E.
constexpr std::string_view superblock_start =
    "\x89HDF\r\n\x1a\n\3\x08\x08"sv;  // Version 3, 8-byte addresses.
constexpr std::uint64_t end_address_offset = 28;
constexpr std::string_view heap_start = "GCOL\1\0\0\0"sv;  // Then comes the heap's size.

constexpr std::uint64_t block_bytes = 1 << 20;

class RawFile {
 public:
  explicit RawFile(const std::string& path) : stream_(path, std::ios::binary | std::ios::ate) {
    if (!stream_) throw_system_error("cannot open " + path);
    size_ = static_cast<std::uint64_t>(stream_.tellg());
  }

  std::uint64_t size() const { return size_; }
  bool holds(h5::ByteRange range) const {
    return range.offset <= size_ && range.size <= size_ - range.offset;
  }

  /// Valid until the next read.
  std::string_view read(h5::ByteRange range) {
    if (!holds(range)) throw IoError("its seal is broken");
    buffer_.resize(range.size);
    stream_.seekg(static_cast<std::streamoff>(range.offset));
    if (!stream_.read(buffer_.data(), static_cast<std::streamsize>(range.size)))
      throw_system_error("cannot read it");
    return buffer_;
  }

  std::uint64_t number_at(std::uint64_t offset) { return from_bytes<std::uint64_t>(read({offset, 8})); }

  /// The CRC-32 of the ranges' bytes, one after another.
  std::uint64_t checksum(const std::vector<h5::ByteRange>& ranges) {
    uLong sum = 0;
    for (const h5::ByteRange& range : ranges) {
      for (std::uint64_t done = 0; done < range.size; done += block_bytes) {
        const std::string_view bytes = read({range.offset + done, std::min(block_bytes, range.size - done)});
        sum = crc32_z(sum, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
      }
    }
    return sum;
  }

 private:
  std::ifstream stream_;
  std::uint64_t size_ = 0;
  std::string buffer_;
};

// HDF5 keeps no list of its heaps. Numbers that happen to look like the start of one are only sealed too.
void add_heaps(RawFile& file, std::vector<h5::ByteRange>& ranges) {
  constexpr std::uint64_t header_bytes = heap_start.size() + 8;
  for (std::uint64_t start = 0; start < file.size(); start += block_bytes) {
    const std::string_view block =
        file.read({start, std::min(block_bytes + header_bytes, file.size() - start)});
    for (std::size_t at = 0; (at = block.find(heap_start, at)) < block_bytes; ++at) {
      if (at + header_bytes > block.size()) break;
      const h5::ByteRange heap{start + at, from_bytes<std::uint64_t>(block.substr(at + heap_start.size()))};
      if (file.holds(heap)) ranges.push_back(heap);
    }
  }
}

std::vector<h5::ByteRange> joined(std::vector<h5::ByteRange> ranges) {
  std::ranges::sort(ranges, {}, &h5::ByteRange::offset);
  std::vector<h5::ByteRange> apart;
  for (const h5::ByteRange& range : ranges) {
    if (apart.empty() || range.offset > apart.back().offset + apart.back().size) {
      apart.push_back(range);
    } else {
      apart.back().size = std::max(apart.back().size, range.offset + range.size - apart.back().offset);
    }
  }
  return apart;
}

}  // namespace

void seal_file(const std::string& path, std::vector<h5::ByteRange> references) {
  RawFile file(path);
  if (file.size() < end_address_offset + 8 || file.number_at(end_address_offset) != file.size())
    throw IoError(path + " was not written to its end; is the disk full?");
  add_heaps(file, references);
  std::vector<h5::ByteRange> ranges = joined(std::move(references));
  std::uint64_t checksum = file.checksum(ranges);
  std::string seal;
  Transfer::writing(seal)(checksum, ranges);
  std::ofstream end(path, std::ios::binary | std::ios::app);
  if (!(end << seal << std::flush)) throw_system_error("cannot write " + path);
}

void check_seal(const std::string& path) {
  RawFile file(path);
  if (file.read({0, superblock_start.size()}) != superblock_start) return;
  const std::uint64_t end = file.number_at(end_address_offset);
  if (end == file.size()) return;
  const std::uint64_t checksum = file.number_at(end);
  const std::uint64_t count = file.number_at(end + 8);
  if (count == 0 || count > file.size() / sizeof(h5::ByteRange)) throw IoError("its seal is broken");
  const auto ranges =
      from_bytes<std::vector<h5::ByteRange>>(file.read({end + 8, 8 + count * sizeof(h5::ByteRange)}));
  if (file.checksum(ranges) != checksum) throw IoError("its text fails its checksum");
}

}  // namespace etasweep
