// A run of the measure critical: trials at many rates, all from the same weights and on the same batches.
#include <cmath>

#include "models/mlp/engine/descent.hpp"
#include "models/mlp/engine/sharpness.hpp"

namespace etasweep::mlp {
namespace {

// Finds the least rate that diverges. Larger ones may train again, so it scans upwards before it bisects.
class RateScan {
 public:
  explicit RateScan(double eta_lazy = 1) : unit_(std::isfinite(eta_lazy) ? eta_lazy : 1), next_(unit_ / 2) {}

  /// The rate to try; the result once it is done.
  double rate() const { return next_; }
  bool done() const { return is_done_; }

  void take(bool diverged) {
    (diverged ? bad_ : good_) = next_;
    if (good_ == 0) return go_on(next_ > unit_ / range, next_ / 2, 0);
    if (bad_ > good_ * fine_step * (1 + tolerance)) {
      const bool is_far = good_ > 32 * unit_ && std::isinf(bad_);
      return go_on(good_ < unit_ * range, good_ * (is_far ? 2 : fine_step), infinity);
    }
    const double middle = std::sqrt(good_ * bad_);
    go_on(bad_ > good_ * (1 + tolerance), middle, middle);
  }

  void transfer(Transfer& io) { io(unit_, next_, good_, bad_, is_done_); }

 private:
  static constexpr double fine_step = 1.0905077326652577;  // Eight to an octave.
  static constexpr double range = 0x1p24;
  static constexpr double tolerance = 1e-4;

  void go_on(bool can, double next, double result) {
    is_done_ = !can;
    next_ = can ? next : result;
  }

  double unit_;
  double next_;
  double good_ = 0;
  double bad_ = infinity;
  bool is_done_ = false;
};

class CriticalRun final : public training::Run {
 public:
  CriticalRun(const RunSetup& setup, std::uint32_t run)
      : setup_(setup), run_(run), sets_(setup, run), sharpness_(std::make_unique<Sharpness>(setup, run)) {
    begin_trial();
  }

  bool advance(Budget& budget, Values& values, std::size_t row) override {
    if (!sets_.advance(budget)) return false;
    if (sharpness_) {
      if (!trial_->advance_to(0, budget)) return false;
      if (!sharpness_->advance(trial_->weights(), sets_.training(), trial_->passes(), budget)) return false;
      scan_ = RateScan(values.of("eta_lazy", row)[0] = setup_.edge_rate(sharpness_->value()));
      sharpness_.reset();
      begin_trial();
    }
    while (trial_->advance_to(setup_.last_time, budget)) {
      scan_.take(trial_->has_diverged());
      if (scan_.done()) {
        values.of("eta_c", row)[0] = scan_.rate();
        return true;
      }
      begin_trial();
    }
    return false;
  }

  void transfer(Transfer& io) override {
    bool is_scanning = !sharpness_;
    io(sets_, scan_, is_scanning);
    is_scanning ? sharpness_.reset() : io(*sharpness_);
    if (io.is_reading()) begin_trial();
    io(*trial_);
  }

 private:
  void begin_trial() {
    trial_.reset();
    trial_ = std::make_unique<Descent>(setup_, sets_, run_, scan_.rate());
  }

  const RunSetup& setup_;
  std::uint32_t run_;
  ExampleSets sets_;
  std::unique_ptr<Sharpness> sharpness_;  // Of the start; null once it is known.
  RateScan scan_;
  std::unique_ptr<Descent> trial_;
};

}  // namespace

std::unique_ptr<training::Run> make_critical_run(const RunSetup& setup, std::uint32_t run) {
  return std::make_unique<CriticalRun>(setup, run);
}

}  // namespace etasweep::mlp
