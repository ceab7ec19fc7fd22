// The content of a theory or block record, with what the model has to say of it.
#pragma once

#include <string>
#include <vector>

#include "core/bytes.hpp"

namespace etasweep {

struct ModelNotes {
  std::vector<std::string> on_theory;
  std::string on_runs;  ///< In every record of the point, since any of them may be the last.
};

template <class Content>
struct Noted {
  Content content;
  ModelNotes notes;

  /// A record ends after its content if there are no notes, as each does in format 1.
  void transfer(Transfer& io) {
    io(content);
    if (io.is_reading() ? !io.unread().empty() : !notes.on_theory.empty() || !notes.on_runs.empty())
      io(notes.on_theory, notes.on_runs);
  }
};

}  // namespace etasweep
