// The framing of a journal. A frame is a four-byte marker, the length and the XXH3 of its payload (eight
// bytes each), and the payload: a RecordKind and the record. A reader skips whatever is not a whole frame,
// so a torn tail or a damaged stretch costs only the records in it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "store/file.hpp"
#include "store/records.hpp"

namespace etasweep {

/// Appends a frame whose payload is `kind` and `record`.
void append_frame(std::string& frames, RecordKind kind, std::string_view record);

template <class Record>
void append_record(std::string& frames, RecordKind kind, const Record& record) {
  append_frame(frames, kind, to_bytes(record));
}

struct Frame {
  RecordKind kind;
  std::string_view record;  ///< Valid until the reader is used again.
  std::uint64_t offset;
  std::uint64_t end;
};

/// Reads the frames in memory, or those that a file held when the reader was made.
class JournalReader {
 public:
  explicit JournalReader(File file);
  explicit JournalReader(std::string frames);

  std::uint64_t size() const { return size_; }

  /// The first whole frame at or after `offset`.
  std::optional<Frame> next(std::uint64_t offset);

  /// The frame that `next` found at `offset`. Throws IoError if it is no longer whole.
  Frame at(std::uint64_t offset);

 private:
  std::string_view bytes(std::uint64_t offset, std::size_t size, std::size_t read_ahead);
  std::optional<Frame> parse(std::uint64_t offset, std::size_t read_ahead);

  std::optional<File> file_;
  std::uint64_t size_;
  std::string window_;
  std::uint64_t window_offset_ = 0;
};

}  // namespace etasweep
