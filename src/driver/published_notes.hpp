// The count of notes with which a sweep ends.
#pragma once

#include <string>
#include <vector>

namespace etasweep {

/// Whole lines on those of the archive's studies that have notes.
std::string published_notes(const std::string& archive, const std::vector<std::string>& studies);

}  // namespace etasweep
