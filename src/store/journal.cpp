#include "store/journal.hpp"

#include <algorithm>

namespace etasweep {
namespace {

constexpr std::string_view frame_marker = "\xE7\xA5JR";
constexpr std::size_t frame_head = frame_marker.size() + 16;
constexpr std::size_t scan_window = 1 << 20;
constexpr std::size_t lookup_window = 4096;

}  // namespace

void append_frame(std::string& frames, RecordKind kind, std::string_view record) {
  frames += frame_marker;
  append_bytes(frames, std::uint64_t{record.size() + 1});
  const std::size_t checksum_at = frames.size();
  append_bytes(frames, std::uint64_t{0});
  append_bytes(frames, kind);
  frames += record;
  frames.replace(checksum_at, 8, to_bytes(hash64(std::string_view(frames).substr(checksum_at + 8))));
}

JournalReader::JournalReader(File file) : file_(std::move(file)), size_(file_->size()) {}

JournalReader::JournalReader(std::string frames) : size_(frames.size()), window_(std::move(frames)) {}

std::string_view JournalReader::bytes(std::uint64_t offset, std::size_t size, std::size_t read_ahead) {
  if (file_ && (offset < window_offset_ || offset + size > window_offset_ + window_.size())) {
    window_ = file_->read(offset, std::min<std::uint64_t>(std::max(size, read_ahead), size_ - offset));
    window_offset_ = offset;
    if (window_.size() < size) throw IoError(file_->path() + " shrank while it was being read");
  }
  return std::string_view(window_).substr(offset - window_offset_, size);
}

std::optional<Frame> JournalReader::parse(std::uint64_t offset, std::size_t read_ahead) {
  if (size_ < frame_head || offset > size_ - frame_head) return std::nullopt;
  const std::string_view head = bytes(offset, frame_head, read_ahead);
  if (!head.starts_with(frame_marker)) return std::nullopt;
  std::uint64_t length = 0;
  std::uint64_t checksum = 0;
  Transfer::reading(head.substr(frame_marker.size()))(length, checksum);
  if (length == 0 || length > size_ - offset - frame_head) return std::nullopt;
  const std::string_view payload = bytes(offset + frame_head, length, read_ahead);
  if (hash64(payload) != checksum) return std::nullopt;
  return Frame{static_cast<RecordKind>(payload.front()), payload.substr(1), offset,
               offset + frame_head + length};
}

std::optional<Frame> JournalReader::next(std::uint64_t offset) {
  for (; offset < size_; ++offset) {
    if (std::optional<Frame> frame = parse(offset, scan_window)) return frame;
  }
  return std::nullopt;
}

Frame JournalReader::at(std::uint64_t offset) {
  const std::optional<Frame> frame = parse(offset, lookup_window);
  if (!frame) throw IoError("a journal changed while it was being read");
  return *frame;
}

}  // namespace etasweep
