// Runs that follow a departure from the fixed point: stability and critical.
#include <cmath>

#include "models/sgd/engines/runs.hpp"
#include "numerics/root_search.hpp"

namespace etasweep::sgd {
namespace {

// The growth at one rate. Each trial of a run has the same start and the same batches.
class GrowthTrial {
 public:
  GrowthTrial(const RunSetup& setup, std::uint32_t run)
      : setup_(setup), run_(run), gradients_(make_gradients(setup, run)), descent_(setup) {}

  bool advance(double eta, Budget& budget) {
    if (!gradients_->prepare(budget)) return false;
    if (!has_begun_) begin(budget);
    while (descent_.steps < 2 * setup_.horizon && std::isfinite(log_growth_)) {
      if (!descent_.step(*gradients_, eta, budget)) return false;
      const double square = squared_departure(eta);
      const bool at_a_mark = descent_.steps == setup_.horizon || descent_.steps == 2 * setup_.horizon;
      if (at_a_mark || !(square > 1e-8 && square < 1e50)) rescale(eta, budget);
      if (descent_.steps == setup_.horizon && std::isfinite(log_growth_)) log_growth_ = 0;
    }
    has_begun_ = false;
    return true;
  }

  double rate() const { return log_growth_ / setup_.horizon; }

  /// Positive if the departure has grown by more than rounding.
  double instability() const { return (log_growth_ - 1e-9) / setup_.horizon; }

  void transfer(Transfer& io) { io(*gradients_, descent_, log_growth_, has_begun_); }

 private:
  void begin(Budget& budget) {
    gradients_->rewind();
    descent_ = Descent(setup_);
    RunStream(setup_.key, run_, Purpose::start).normals({descent_.weights.data(), setup_.inputs});
    rescale(0, budget);
    log_growth_ = 0;
    has_begun_ = true;
  }

  // The velocity counts too, or the departure would vanish whenever momentum swings it through 0.
  double squared_departure(double eta) {
    const std::span<const double> velocity = descent_.optimizer.velocity();
    const double square = dot(descent_.weights, descent_.weights.data());
    return velocity.empty() ? square : square + eta * eta * dot(velocity, velocity.data());
  }

  // Rounding leaks into the null space, which does not decay. It is taken out long before it could show.
  void rescale(double eta, Budget& budget) {
    const std::span<double> parts[] = {descent_.weights, descent_.optimizer.velocity()};
    for (const std::span<double> part : parts) {
      if (!part.empty()) gradients_->project(part, budget);
    }
    const double square = squared_departure(eta), factor = 1 / std::sqrt(square);
    log_growth_ = std::isnan(square) ? infinity : log_growth_ + std::log(square);
    for (const std::span<double> part : parts) {
      for (double& entry : part) entry *= factor;
    }
  }

  const RunSetup& setup_;
  std::uint32_t run_;
  std::unique_ptr<Gradients> gradients_;
  Descent descent_;
  double log_growth_ = 0;
  bool has_begun_ = false;
};

class StabilityRun final : public training::Run {
 public:
  StabilityRun(const RunSetup& setup, std::uint32_t run) : eta_(setup.eta), trial_(setup, run) {}

  bool advance(Budget& budget, Values& values, std::size_t row) override {
    if (!trial_.advance(eta_, budget)) return false;
    values.of("rate", row)[0] = trial_.rate();
    values.of("unstable", row)[0] = trial_.instability() > 0 ? 1 : 0;
    return true;
  }

  void transfer(Transfer& io) override { io(trial_); }

 private:
  double eta_;
  GrowthTrial trial_;
};

// Only the scale matters: a batch's second moment has a top eigenvalue between trace / min(B, N) and the
// trace.
double first_trial_rate(const RunSetup& setup) {
  double trace = 0;
  if (setup.population) {
    trace = dot(setup.population->deviations, setup.population->deviations.data());
  } else {
    const View inputs = setup.data->examples.inputs;
    const std::span<const double> all(inputs.data, inputs.rows * inputs.stride);
    trace = dot(all, all.data()) / setup.batches.examples;
  }
  return 3 / (trace / std::sqrt(std::min(setup.batches.size, setup.N)) + setup.optimizer.weight_decay);
}

class CriticalRun final : public training::Run {
 public:
  CriticalRun(const RunSetup& setup, std::uint32_t run)
      : search_(first_trial_rate(setup)), trial_(setup, run) {}

  bool advance(Budget& budget, Values& values, std::size_t row) override {
    for (; !search_.done(); search_.take(trial_.instability())) {
      if (!trial_.advance(search_.x(), budget)) return false;
    }
    values.of("eta_c", row)[0] = search_.x();
    return true;
  }

  void transfer(Transfer& io) override { io(search_, trial_); }

 private:
  RootSearch search_;
  GrowthTrial trial_;
};

}  // namespace

std::unique_ptr<training::Run> make_stability_run(const RunSetup& setup, std::uint32_t run) {
  return std::make_unique<StabilityRun>(setup, run);
}

std::unique_ptr<training::Run> make_critical_run(const RunSetup& setup, std::uint32_t run) {
  return std::make_unique<CriticalRun>(setup, run);
}

}  // namespace etasweep::sgd
