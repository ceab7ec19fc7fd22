#include "driver/published_notes.hpp"

#include <fmt/core.h>

#include "archive/notes.hpp"
#include "archive/reader.hpp"
#include "core/text.hpp"

namespace etasweep {

std::string published_notes(const std::string& archive, const std::vector<std::string>& studies) try {
  const ArchiveReader reader(archive);
  std::string text;
  for (const std::string& name : studies) {
    const StudyReader study = reader.study(name);
    NoteTally notes;
    notes.add_study(study);
    if (notes.points() == 0) continue;
    text += fmt::format("{}: {} of {} {}; 'etasweep query --columns note' shows each\n{}", name,
                        notes.points(), counted(study.points(), "point"),
                        notes.points() == 1 ? "has a note" : "have notes", notes.lines());
  }
  return text;
} catch (const std::runtime_error& error) {
  // The sweep is done all the same; a host that has joined it may not see the new file yet.
  return fmt::format("cannot count the notes: {}\n", error.what());
}

}  // namespace etasweep
