// A run of the measure curve.
#include "models/mlp/engine/descent.hpp"
#include "models/mlp/engine/sharpness.hpp"
#include "models/study.hpp"

namespace etasweep::mlp {
namespace {

// The mean loss and accuracy over a whole set.
struct Evaluation {
  Tally tally;
  std::size_t done = 0;

  bool advance(Descent& descent, const Examples& examples, double cost, Budget& budget) {
    while (done < examples.labels.size()) {
      if (budget.spent()) return false;
      const Examples part = part_of(examples, done, descent.passes().rows());
      descent.passes().add_loss(descent.weights(), part, tally);
      done += part.labels.size();
      budget.spend(static_cast<double>(part.labels.size()) * cost);
    }
    return true;
  }

  double mean(double sum) const { return done == 0 ? not_a_number : sum / static_cast<double>(done); }
  double loss() const { return mean(tally.loss); }
  double accuracy() const { return mean(tally.correct); }
};

class CurveRun final : public training::Run {
 public:
  CurveRun(const RunSetup& setup, std::uint32_t run)
      : setup_(setup),
        run_(run),
        finds_sharpness_(finds_sharpness(setup.request, setup)),
        record_(setup.request),
        sets_(setup, run),
        descent_(setup, sets_, run, setup.eta),
        sharpness_(std::make_unique<Sharpness>(setup, run)) {}

  bool advance(Budget& budget, Values& values, std::size_t row) override {
    const std::vector<double>& times = setup_.request.study.times;
    if (!sets_.advance(budget)) return false;
    for (; written_ < times.size(); ++written_) {
      if (!descent_.advance_to(times[written_], budget)) return false;
      if (!descent_.has_diverged() && !read(budget)) return false;
      if (!write(values, row)) return true;
      training_ = test_ = {};
      if (finds_sharpness_) sharpness_ = std::make_unique<Sharpness>(setup_, run_);
    }
    return true;
  }

  void transfer(Transfer& io) override { io(sets_, descent_, training_, test_, *sharpness_, written_); }

 private:
  bool read(Budget& budget) {
    if (!test_.advance(descent_, sets_.test(), setup_.work.loss, budget)) return false;
    if (setup_.batches.are_full()) training_ = {descent_.tally(), sets_.training().labels.size()};
    if (only_noise_differs()) training_ = test_;
    if (!training_.advance(descent_, sets_.training(), setup_.work.loss, budget)) return false;
    return !finds_sharpness_ ||
           sharpness_->advance(descent_.weights(), sets_.training(), descent_.passes(), budget);
  }

  bool only_noise_differs() const { return setup_.source == Source::fresh && !setup_.classes; }

  // False if the run has diverged.
  bool write(Values& values, std::size_t row) {
    const double noise = only_noise_differs() ? setup_.request.point["noise"] : 0;
    const training::Errors errors{.eg = test_.loss(), .et = training_.loss() + noise * noise / 2};
    record_.set_scale(descent_.first_loss());
    const std::span<double> overshot = values.of("overshot", row).subspan(written_);
    if (!record_.write(errors, written_, values, row)) {
      std::ranges::fill(overshot, 1);
      return false;
    }
    overshot[0] = descent_.peak_loss() > descent_.first_loss() ? 1 : 0;
    values.of("et_peak", row)[written_] = descent_.peak_loss();
    if (finds_sharpness_) values.of("sharpness", row)[written_] = sharpness_->value();
    if (setup_.classes && setup_.request.study.keeps("accuracy"))
      values.of("accuracy", row)[written_] = (test_.done > 0 ? test_ : training_).accuracy();
    return true;
  }

  const RunSetup& setup_;
  std::uint32_t run_;
  bool finds_sharpness_;
  training::CurveRecord record_;
  ExampleSets sets_;
  Descent descent_;
  // The readings at the next time. They stay empty, and so NaN, once the descent has diverged.
  Evaluation training_;
  Evaluation test_;
  std::unique_ptr<Sharpness> sharpness_;
  std::size_t written_ = 0;
};

}  // namespace

std::unique_ptr<training::Run> make_curve_run(const RunSetup& setup, std::uint32_t run) {
  return std::make_unique<CurveRun>(setup, run);
}

}  // namespace etasweep::mlp
