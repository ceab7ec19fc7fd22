#include "models/online/engines/growth.hpp"

#include <algorithm>
#include <limits>

#include "models/online/engines/measures.hpp"

namespace etasweep::online {
namespace {

/// The norms are looked at once in this many examples.
constexpr std::uint64_t norm_interval = 32;

class StabilityMeasurement final : public Measurement {
 public:
  explicit StabilityMeasurement(const Runs& runs)
      : count_(runs.count), trial_(runs, std::vector(runs.count, runs.setup.eta)) {}

  bool work(Values& values) override {
    if (!trial_.work()) return false;
    for (std::size_t run = 0; run < count_; ++run) {
      values.of("rate", run)[0] = trial_.rate(run);
      values.of("unstable", run)[0] = trial_.instability(run) > 0 ? 1 : 0;
    }
    return true;
  }

  void transfer(Transfer& io) override { io(trial_); }

 private:
  std::size_t count_;
  GrowthTrial trial_;
};

}  // namespace

GrowthTrial::GrowthTrial(const Runs& runs, std::span<const double> eta)
    : runs_(runs),
      horizon_(std::max<std::uint64_t>(1, runs.examples_at(runs.setup.horizon))),
      zero_modes_(runs),
      students_(make_students(runs, Dynamics::linearised, eta)),
      growth_(runs.count),
      norms_(runs.count) {}

bool GrowthTrial::work() {
  if (!students_->prepare()) return false;
  // Zero modes go about once in each unit of α, in which the others cannot shrink by many digits beside them.
  const std::uint64_t projection_interval = (runs_.examples_at(1) / norm_interval + 1) * norm_interval;
  const std::uint64_t mark = seen_ < horizon_ ? horizon_ : 2 * horizon_;
  const std::uint64_t end = std::min(mark, seen_ + runs_.piece);
  while (seen_ < end) {
    const std::uint64_t now = std::min(end - seen_, norm_interval - seen_ % norm_interval);
    students_->learn(now);
    seen_ += now;
    if (seen_ != mark && seen_ % norm_interval != 0) continue;
    if (!zero_modes_.empty() && (seen_ == mark || seen_ % projection_interval == 0)) remove_zero_modes();
    rescale(seen_ == mark);
  }
  if (seen_ == horizon_) {
    for (double& growth : growth_) growth = std::isfinite(growth) ? 0 : growth;
  }
  return seen_ == 2 * horizon_;
}

void GrowthTrial::remove_zero_modes() {
  for (std::size_t run = 0; run < runs_.count; ++run) {
    Snapshot departure = students_->snapshot(run);
    zero_modes_.remove_from(departure);
    students_->replace(run, departure, zero_modes_.mixing());
  }
}

/// Brings a departure back to length 1, if `every_run` or if it has strayed far from that.
void GrowthTrial::rescale(bool every_run) {
  students_->squared_norms(norms_);
  for (std::size_t run = 0; run < runs_.count; ++run) {
    const double norm = norms_[run];
    if ((!every_run && norm > 0x1p-64 && norm < 0x1p64) || !std::isfinite(growth_[run])) continue;
    growth_[run] += std::isnan(norm) ? std::numeric_limits<double>::infinity() : std::log(norm);
    if (!std::isfinite(growth_[run])) continue;

    students_->scale(run, 1 / std::sqrt(norm));
  }
}

std::unique_ptr<Measurement> measure_stability(const Runs& runs) {
  return std::make_unique<StabilityMeasurement>(runs);
}

}  // namespace etasweep::online
