// The runs that train a student: curves and stopping times.
//
// How a time is reached depends on that time and the training set alone: by stepping up to the stepping
// limit, and from the singular modes after it, unless the student has come to rest before.
#include <algorithm>
#include <utility>

#include "models/batch/engines/direct_set.hpp"
#include "models/batch/engines/run.hpp"
#include "models/batch/engines/singular_modes.hpp"
#include "models/batch/first_time.hpp"
#include "models/study.hpp"

namespace etasweep::batch {
namespace {

constexpr double divergence_threshold = 1e12;

// The stages that both measures share.
class TrainingRun : public Run {
 protected:
  enum class Motion : std::uint8_t { moving, at_rest, exploded };

  explicit TrainingRun(const RunAddress& address)
      : setup_(address.setup),
        set_(address.request.engine == Engine::reduced ? make_reduced_set(setup_, address.run)
                                                       : std::make_unique<DirectSet>(setup_, address.run)),
        limit_(stepping_limit(address.request.engine, setup_.N, setup_.P)),
        modes_(setup_) {}

  double eg_of(const Observation& seen) const { return (setup_.moments.unlearnable + seen.distance) / 2; }
  double et_of(double residual) const { return residual * setup_.N / (2 * setup_.P); }

  bool can_step() const { return motion_ == Motion::moving && static_cast<double>(time_) < limit_; }

  // Makes `seen_` the observation at the next time. A student is at rest once its steps are rounding errors;
  // stopping there also keeps its velocity out of the denormal numbers.
  bool step(Budget& budget) {
    const bool check = time_ % 32 == 30;
    const double step_before = check ? set_->squared_step() : 0;
    if (budget.spent() || !set_->step(seen_, budget)) return false;
    ++time_;
    if (!(seen_.distance < 1e200)) {
      motion_ = Motion::exploded;
    } else if (check && step_before + set_->squared_step() <= 0x1p-98 * seen_.Q) {
      motion_ = Motion::at_rest;
    }
    return true;
  }

  bool find_fixed_point(FixedPoint& result, Budget& budget) {
    if (set_->solves_directly()) return set_->solve(result, budget);
    if (!modes_.prepare(*set_, budget)) return false;
    result = {modes_.at(infinity, budget), modes_.stable()};
    return true;
  }

  void transfer_training(Transfer& io) { io(*set_, modes_, time_, motion_, seen_); }

  const RunSetup& setup_;
  std::unique_ptr<TrainingSet> set_;
  double limit_;
  SingularModes modes_;
  std::int64_t time_ = -1;  // Of seen_.
  Motion motion_ = Motion::moving;
  Observation seen_;
};

class CurveRun final : public TrainingRun {
 public:
  explicit CurveRun(const RunAddress& address) : TrainingRun(address), times_(address.request.study.times) {}

  bool advance(Budget& budget, Values& values, std::size_t row) override {
    if (!set_->draw(budget)) return false;
    const std::span<double> eg = values.of("eg", row), et = values.of("et", row), R = values.of("R", row),
                            Q = values.of("Q", row), diverged = values.of("diverged", row);
    for (; recorded_ < times_.size(); ++recorded_) {
      Observation seen;
      if (budget.spent() || !reach(times_[recorded_], seen, budget)) return false;
      if (!(eg_of(seen) <= divergence_threshold)) {
        std::ranges::fill(diverged.subspan(recorded_), 1);
        break;
      }
      eg[recorded_] = eg_of(seen);
      et[recorded_] = et_of(seen.residual);
      R[recorded_] = seen.R;
      Q[recorded_] = seen.Q;
      diverged[recorded_] = 0;
    }
    return true;
  }

  void transfer(Transfer& io) override {
    transfer_training(io);
    io(recorded_);
  }

 private:
  bool reach(double t, Observation& seen, Budget& budget) {
    if (std::isinf(t)) {
      FixedPoint end;
      if (!find_fixed_point(end, budget)) return false;
      seen = end.stable ? end.observation : Observation{.distance = infinity};
      return true;
    }
    while (static_cast<double>(time_) < t && can_step()) {
      if (!step(budget)) return false;
    }
    if (static_cast<double>(time_) == t || motion_ != Motion::moving) {
      seen = seen_;
      return true;
    }
    if (!modes_.prepare(*set_, budget)) return false;
    seen = modes_.at(t, budget);
    return true;
  }

  const std::vector<double>& times_;
  std::size_t recorded_ = 0;
};

// What rounding of the weights alone can add to the distance in one step.
double rounding_of(const Observation& seen) {
  return 0x1p-47 * (seen.distance + std::sqrt(seen.distance * seen.Q));
}

class StoppingRun final : public TrainingRun {
 public:
  explicit StoppingRun(const RunAddress& address) : TrainingRun(address) {}

  bool advance(Budget& budget, Values& values, std::size_t row) override {
    if (!set_->draw(budget) || !watch_steps(budget) || !search_modes(budget)) return false;
    values.of("t_early", row)[0] = std::min(found_.t_early, setup_.t_max);
    values.of("eg_early", row)[0] = found_.eg_early;
    values.of("t_train", row)[0] = std::min(found_.t_train, setup_.t_max);
    values.of("censored_early", row)[0] = std::isinf(found_.t_early) ? 1 : 0;
    values.of("censored_train", row)[0] = std::isinf(found_.t_train) ? 1 : 0;
    return true;
  }

  void transfer(Transfer& io) override {
    transfer_training(io);
    io(found_, searching_, early_search_, train_search_);
  }

 private:
  // A time is NaN while it is open, and inf if it did not come by t_max.
  struct Found {
    double final_residual = not_a_number;
    double t_early = not_a_number;
    double eg_early = not_a_number;
    double t_train = not_a_number;
  };

  bool open() const { return std::isnan(found_.t_early) || std::isnan(found_.t_train); }

  // An engine that needs the singular modes for et(inf) has no use for steps.
  bool watch_steps(Budget& budget) {
    if (!set_->solves_directly()) return true;
    if (std::isnan(found_.final_residual)) {
      FixedPoint end;
      if (!set_->solve(end, budget)) return false;
      found_.final_residual = end.observation.residual;
    }
    while (open() && can_step()) {
      const Observation before = seen_;
      if (!step(budget)) return false;
      judge_step(before);
    }
    return true;
  }

  void judge_step(const Observation& before) {
    const auto t = static_cast<double>(time_);
    const bool over = t > setup_.t_max || motion_ != Motion::moving;
    if (std::isnan(found_.t_early) && t > 0) {
      const bool rose = seen_.distance - before.distance > rounding_of(before);
      found_.eg_early = eg_of(before);
      if (rose || over) found_.t_early = rose ? t - 1 : infinity;
    }
    if (std::isnan(found_.t_train)) {
      const bool close = et_of(seen_.residual - found_.final_residual) <= setup_.epsilon;
      const bool trained = t <= setup_.t_max && (close || motion_ == Motion::at_rest);
      if (trained || over) found_.t_train = trained ? t : infinity;
    }
  }

  bool search_modes(Budget& budget) {
    if (!open()) return true;
    if (!modes_.prepare(*set_, budget)) return false;
    if (!std::exchange(searching_, true)) {
      const auto first = static_cast<double>(std::max<std::int64_t>(time_, 0));
      early_search_ = train_search_ = FirstTime(first, setup_.t_max, modes_.ringing_time());
    }
    // A rise that would stay below rounding even if it went on for another t steps is not counted.
    const auto rises = [&](double t) {
      const Observation seen = modes_.at(t, budget);
      return modes_.next_change() * (t + 1) > rounding_of(seen);
    };
    const auto trained = [&](double t) {
      modes_.at(t, budget);
      return et_of(modes_.excess_residual()) <= setup_.epsilon;
    };
    if (std::isnan(found_.t_early)) {
      if (!finish(early_search_, rises, budget)) return false;
      found_.t_early = early_search_.result();
      found_.eg_early = eg_of(modes_.at(std::min(found_.t_early, setup_.t_max), budget));
    }
    if (std::isnan(found_.t_train)) {
      if (!finish(train_search_, trained, budget)) return false;
      found_.t_train = train_search_.result();
    }
    return true;
  }

  template <class Condition>
  static bool finish(FirstTime& search, Condition condition, const Budget& budget) {
    while (!search.done() && !budget.spent()) search.probe(condition);
    return search.done();
  }

  Found found_;
  bool searching_ = false;
  FirstTime early_search_;
  FirstTime train_search_;
};

}  // namespace

double stepping_limit(Engine engine, double N, double P) {
  return (engine == Engine::reduced ? 64 : 4) * std::min(N, P) + 256;
}

std::unique_ptr<Run> make_curve_run(const RunAddress& address) { return std::make_unique<CurveRun>(address); }

std::unique_ptr<Run> make_stopping_run(const RunAddress& address) {
  return std::make_unique<StoppingRun>(address);
}

}  // namespace etasweep::batch
