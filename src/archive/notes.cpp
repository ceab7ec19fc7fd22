#include "archive/notes.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "archive/reader.hpp"
#include "core/json.hpp"
#include "core/text.hpp"

namespace etasweep {
namespace {

constexpr std::string_view note_separator = " | ";

}  // namespace

void append_note(std::string& text, std::string_view note) {
  std::string line(trim(note));
  std::ranges::replace_if(
      line, [](unsigned char byte) { return byte < ' ' || byte == 0x7F; }, ' ');
  for (std::size_t at = 0; (at = line.find(note_separator, at)) != std::string::npos;) line[at + 1] = '/';
  const std::vector<std::string_view> known = split_notes(text);
  if (line.empty() || std::ranges::find(known, line) != known.end()) return;
  text.append(text.empty() ? "" : note_separator).append(line);
}

std::vector<std::string_view> split_notes(std::string_view text) {
  std::vector<std::string_view> notes;
  while (!text.empty()) {
    notes.push_back(text.substr(0, text.find(note_separator)));
    text.remove_prefix(std::min(notes.back().size() + note_separator.size(), text.size()));
  }
  return notes;
}

void NoteTally::add_study(const StudyReader& study) {
  if (!study.has("note")) return;
  constexpr std::size_t batch = 32768;
  const h5::Dataset notes = study.dataset("note");
  for (std::size_t first = 0; first < notes.rows(); first += batch) {
    for (const std::string& text : notes.texts(first, std::min(batch, notes.rows() - first))) add_point(text);
  }
}

void NoteTally::add_point(std::string_view text) {
  points_ += text.empty() ? 0 : 1;
  for (const std::string_view note : split_notes(text)) {
    const auto known = counts_.find(note);
    ++(known != counts_.end() ? known->second : counts_[std::string(note)]);
  }
}

std::vector<NoteCount> NoteTally::counts() const {
  std::vector<NoteCount> counts;
  counts.reserve(counts_.size());
  for (const auto& [text, points] : counts_) counts.push_back({text, points});
  std::ranges::stable_sort(counts, std::greater(), &NoteCount::points);
  return counts;
}

std::string NoteTally::lines() const {
  constexpr std::size_t most_shown = 5;
  const std::vector<NoteCount> all = counts();
  std::string text;
  for (std::size_t i = 0; i < std::min(all.size(), most_shown); ++i)
    text += fmt::format("  note at {}: {}\n", counted(all[i].points, "point"), all[i].text);
  if (all.size() > most_shown)
    text += fmt::format("  and {}\n", counted(all.size() - most_shown, "rarer note"));
  return text;
}

std::string NoteTally::json() const {
  std::vector<std::string> objects;
  for (const NoteCount& count : counts())
    objects.push_back(fmt::format(R"({{"text": {}, "points": {}}})", json_text(count.text), count.points));
  return "[" + join(objects, ", ") + "]";
}

}  // namespace etasweep
