// A point's notes say why a value is missing, or less than it seems. The dataset `note` holds them as one
// text.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace etasweep {

class StudyReader;

/// Adds a note to a point's text, on one line, unless it is empty or there already.
void append_note(std::string& text, std::string_view note);

/// The notes in a point's text.
std::vector<std::string_view> split_notes(std::string_view text);

struct NoteCount {
  std::string text;
  std::uint64_t points = 0;
};

/// How many points have each note.
class NoteTally {
 public:
  /// All the points of a study, as it was last published.
  void add_study(const StudyReader& study);
  void add_point(std::string_view text);

  /// Those with any note.
  std::uint64_t points() const { return points_; }

  /// The commonest first.
  std::vector<NoteCount> counts() const;

  /// An indented line for each of the commonest few.
  std::string lines() const;

  /// An array of objects with `text` and `points`.
  std::string json() const;

 private:
  std::map<std::string, std::uint64_t, std::less<>> counts_;
  std::uint64_t points_ = 0;
};

}  // namespace etasweep
