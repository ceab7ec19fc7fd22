// One run of one measure, and a simulation that takes runs one after another.
#pragma once

#include <functional>
#include <memory>

#include "models/model.hpp"
#include "models/training/budget.hpp"

namespace etasweep::training {

class Run {
 public:
  virtual ~Run() = default;

  /// Writes results into `row` as they come. True when the run is complete.
  virtual bool advance(Budget& budget, Values& values, std::size_t row) = 0;
  virtual void transfer(Transfer& io) = 0;
};

/// Makes the run of a given number. It outlives its runs, so they may refer to what it holds.
using RunMaker = std::function<std::unique_ptr<Run>(std::uint32_t run)>;

inline constexpr double usual_slice = 3e7;

/// `slice` is the work of one call of Simulation::advance, in estimated nanoseconds.
std::unique_ptr<Simulation> runs_in_turn(RunMaker make_run, std::uint32_t first_run, std::uint32_t count,
                                         double slice = usual_slice);

}  // namespace etasweep::training
