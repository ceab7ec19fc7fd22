// The growth rate of an infinitesimal departure from the teacher, on sampled examples.
#pragma once

#include "models/online/engines/students.hpp"
#include "models/online/engines/zero_modes.hpp"

namespace etasweep::online {

/// Follows the linearised dynamics for one horizon of burn-in and one of measurement. A run's examples do not
/// depend on `eta`, so its rate is a smooth function of that.
class GrowthTrial {
 public:
  GrowthTrial(const Runs& runs, std::span<const double> eta);

  /// As Measurement::work.
  bool work();

  /// The growth of ln |departure|² for each unit of α. It is inf where 32 examples overflow a double.
  double rate(std::size_t run) const { return growth_[run] / measured_alpha(); }

  /// The rate, less what rounding can give a departure that neither grows nor decays. Positive if unstable.
  double instability(std::size_t run) const { return rate(run) - 1e-9 / measured_alpha(); }

  void transfer(Transfer& io) { io(*students_, seen_, growth_); }

 private:
  double measured_alpha() const { return static_cast<double>(horizon_) / runs_.setup.N; }
  void remove_zero_modes();
  void rescale(bool every_run);

  const Runs& runs_;
  const std::uint64_t horizon_;  ///< In examples.
  const ZeroModes zero_modes_;
  std::unique_ptr<Students> students_;
  std::uint64_t seen_ = 0;
  std::vector<double> growth_;  ///< The sum of ln |departure|² over the rescalings.
  std::vector<double> norms_;
};

}  // namespace etasweep::online
