// How runs measure each quantity, with either engine. docs/engines.md has the definitions in words.
#pragma once

#include "models/online/engines/coordinates.hpp"

namespace etasweep::online {

class Measurement {
 public:
  virtual ~Measurement() = default;

  /// Does about Runs::piece examples' worth of work, and returns true once every run's values are written.
  virtual bool work(Values& values) = 0;

  virtual void transfer(Transfer& io) = 0;
};

// `runs` and `times` must outlive the measurement.
std::unique_ptr<Measurement> measure_curve(const Runs& runs, const std::vector<double>& times);
std::unique_ptr<Measurement> measure_stability(const Runs& runs);
std::unique_ptr<Measurement> measure_critical_rate(const Runs& runs);
std::unique_ptr<Measurement> measure_plateau(const Runs& runs);

}  // namespace etasweep::online
