// The measure `critical`: the eta at which a run's own growth rate turns positive.
#include <algorithm>
#include <numeric>
#include <optional>

#include "models/online/engines/growth.hpp"
#include "models/online/engines/measures.hpp"
#include "numerics/root_search.hpp"

namespace etasweep::online {
namespace {

/// A step is proportional to eta·v², which sets the scale. The search starts above most critical rates,
/// because there the sign of the rate is beyond doubt, while at a small eta the slowest modes outlast the
/// burn-in.
double first_trial_rate(const Setup& setup) {
  const double square = std::inner_product(setup.v.begin(), setup.v.end(), setup.v.begin(), 0.0);
  return std::isnormal(square) ? 6 / square : 1;
}

class CriticalMeasurement final : public Measurement {
 public:
  explicit CriticalMeasurement(const Runs& runs)
      : runs_(runs), searches_(runs.count, RootSearch(first_trial_rate(runs.setup))) {
    begin_trial();
  }

  bool work(Values& values) override {
    if (!trial_->work()) return false;
    for (std::size_t run = 0; run < runs_.count; ++run) searches_[run].take(trial_->instability(run));
    if (!std::all_of(searches_.begin(), searches_.end(), [](const RootSearch& s) { return s.done(); })) {
      begin_trial();
      return false;
    }
    for (std::size_t run = 0; run < runs_.count; ++run) values.of("eta_c", run)[0] = searches_[run].x();
    return true;
  }

  void transfer(Transfer& io) override {
    io(searches_);
    if (io.is_reading()) begin_trial();
    io(*trial_);
  }

 private:
  void begin_trial() {
    std::vector<double> eta;
    eta.reserve(searches_.size());
    for (const RootSearch& search : searches_) eta.push_back(search.done() ? 0 : search.x());
    trial_.emplace(runs_, eta);
  }

  const Runs& runs_;
  std::vector<RootSearch> searches_;
  std::optional<GrowthTrial> trial_;
};

}  // namespace

std::unique_ptr<Measurement> measure_critical_rate(const Runs& runs) {
  return std::make_unique<CriticalMeasurement>(runs);
}

}  // namespace etasweep::online
