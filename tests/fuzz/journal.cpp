// The journal reader. An input is replayed as it is, which tries the framing, and with its checksums made
// right, which lets damage through to the records.
#include "models/registry.hpp"
#include "store/replay.hpp"
#include "store/summary.hpp"
#include "target.hpp"

namespace {

using namespace etasweep;

/// Follows the lengths of the frames, whose head is a marker, a length and a checksum.
std::string with_right_checksums(std::string_view bytes) {
  constexpr std::size_t length_at = 4;
  constexpr std::size_t head = 20;
  std::string frames;
  while (bytes.size() > head) {
    const std::string_view payload = bytes.substr(head, from_bytes<std::uint64_t>(bytes.substr(length_at)));
    if (!payload.empty()) append_frame(frames, static_cast<RecordKind>(payload.front()), payload.substr(1));
    bytes.remove_prefix(head + payload.size());
  }
  return frames;
}

void replay(std::string frames) {
  Catalog catalog{.models = all_models()};
  try {
    replay_journal(catalog, JournalReader(std::move(frames)), "fuzz.journal");
  } catch (const InputError&) {
    return;
  } catch (const IoError&) {
    return;
  }
  for (const StudySummary& study : summarise(catalog)) {
    require(study.points_done + study.points_failed <= study.points, "no point is counted twice");
    require(study.runs_done <= study.runs_wanted, "no run is counted twice");
  }
}

}  // namespace

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string bytes(data, data + size);
  replay(bytes);
  replay(with_right_checksums(bytes));
  return 0;
}
