// What a run draws random numbers for. Each purpose has a stream of its own, so that drawing more or fewer
// numbers for one changes no other. The numbers are part of every result: add to them, and never renumber.
#pragma once

#include <cstdint>

namespace etasweep {

enum class Purpose : std::uint32_t {
  teacher = 1,        ///< The teacher's weights, or its orientation.
  inputs = 2,         ///< The components of examples.
  input_lengths = 3,  ///< The χ variables that stand for many components at once.
  noise = 4,          ///< Noise on labels.
  start = 5,          ///< The student's initial state.
  probe = 6,          ///< The start vector of an iterative eigenvalue solver.
  batches = 7,        ///< Which of the reused examples make up each batch.
  test_inputs = 8,    ///< The components of examples that a run is tested on.
  test_noise = 9,     ///< Noise on their labels.
  users = 1024,       ///< And the 65535 after it: the streams that a user's library numbers itself.
};

}  // namespace etasweep
