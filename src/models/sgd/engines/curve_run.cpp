// A run of the measure curve. It keeps the weights of several recorded times, so that one matrix product
// finds the errors of all.
#include <cmath>
#include <utility>

#include "models/sgd/engines/runs.hpp"
#include "models/study.hpp"

namespace etasweep::sgd {
namespace {

// At w = 0.
double starting_error(const RunSetup& setup) {
  if (setup.population) return population_error(*setup.population, Vector(setup.inputs));
  const std::span<const double> labels = (setup.test ? setup.test : setup.data)->examples.labels;
  double sum = 0;
  for (const double label : labels) sum += label * label;
  return sum / (2 * static_cast<double>(labels.size()));
}

class CurveRun final : public training::Run {
 public:
  CurveRun(const RunSetup& setup, std::uint32_t run)
      : setup_(setup),
        times_(setup.request.study.times),
        record_(setup.request),
        gradients_(make_gradients(setup, run)),
        descent_(setup),
        kept_(0, setup.inputs) {
    const double t_runs = setup.request.point["t_runs"];
    if (!std::isnan(t_runs)) times_ = {times_.begin(), std::ranges::upper_bound(times_, t_runs)};
    record_.set_scale(starting_error(setup));
  }

  bool advance(Budget& budget, Values& values, std::size_t row) override {
    const std::size_t most_kept = setup_.source == Source::fresh ? 1 : 16;
    if (!gradients_->prepare(budget)) return false;
    while (written_ < times_.size()) {
      while (descent_.steps < times_[written_ + kept_.rows()] && !has_overflowed()) {
        if (!descent_.step(*gradients_, setup_.eta * setup_.schedule(descent_.steps), budget)) return false;
      }
      kept_.resize_rows(kept_.rows() + 1);
      std::ranges::copy(descent_.weights, kept_[kept_.rows() - 1].begin());
      if (kept_.rows() < most_kept && written_ + kept_.rows() < times_.size()) continue;
      for (const training::Errors& errors : gradients_->errors(std::as_const(kept_).view(), budget)) {
        if (!record_.write(errors, written_++, values, row)) return finish(values, row);
      }
      kept_.resize_rows(0);
    }
    return finish(values, row);
  }

  void transfer(Transfer& io) override { io(*gradients_, descent_, kept_, written_); }

 private:
  // An overflow anywhere reaches every weight in the next step.
  bool has_overflowed() const { return !std::isfinite(descent_.weights[0]); }

  bool finish(Values& values, std::size_t row) const {
    for (const char* name : {"diverged", "converged"})
      std::ranges::fill(values.of(name, row).subspan(times_.size()), not_a_number);
    return true;
  }

  const RunSetup& setup_;
  std::span<const double> times_;  // That a run reaches.
  training::CurveRecord record_;
  std::unique_ptr<Gradients> gradients_;
  Descent descent_;
  PaddedMatrix kept_;
  std::size_t written_ = 0;
};

}  // namespace

std::unique_ptr<training::Run> make_curve_run(const RunSetup& setup, std::uint32_t run) {
  return std::make_unique<CurveRun>(setup, run);
}

}  // namespace etasweep::sgd
