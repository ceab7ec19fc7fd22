// How a table lies in a text file, as its first lines show.
#pragma once

#include <span>

#include "data/cells.hpp"

namespace etasweep::data {

struct TextLayout {
  char delimiter = ',';
  std::size_t first_row = 0;       ///< Among the lines given. Those before it are titles and the header.
  bool has_index = false;          ///< Whether the first cell of a row only labels it.
  std::size_t cells = 0;           ///< In a row, with the index.
  std::vector<std::string> names;  ///< Without the index; empty without a header.
};

/// Throws InputError where the lines can be read in two ways.
TextLayout find_layout(std::span<const Line> lines);

bool is_comment(const Line& line);

}  // namespace etasweep::data
