// The measure `plateau`, from each run's own history of its specialisation S (matching.hpp) and of its eg:
//
//     escape_time   the α at which S first reaches ½
//     escape_rate   the growth rate of S, between its last rise through 0.05 and its last through 0.2
//     eg            the median of eg up to the escape, less the first third of that time, which is the
//     approach
#include <algorithm>
#include <cmath>

#include "models/online/engines/training.hpp"
#include "models/online/generalisation.hpp"
#include "models/online/matching.hpp"

namespace etasweep::online {
namespace {

constexpr double escape_level = 0.5;
constexpr double lower_level = 0.05;
constexpr double upper_level = 0.2;

/// Runs are read this often in each span 1/eta of α. An escape takes many such spans.
constexpr double stops_per_time_scale = 4;

/// At most this many values of eg are held, evenly spaced over a run's past.
constexpr std::size_t most_errors = 64;

class PlateauHistory {
 public:
  void add_specialisation(double alpha, double value) {
    note_rise(lower_level, alpha, value, lower_time_);
    note_rise(upper_level, alpha, value, upper_time_);
    note_rise(escape_level, alpha, value, escape_time_);
    last_alpha_ = alpha;
    last_value_ = value;
  }

  bool wants_error(std::uint64_t stop) const { return stop % error_stride_ == 0; }

  void add_error(double eg) {
    errors_.push_back(eg);
    if (errors_.size() < most_errors) return;
    for (std::size_t i = 0; i < most_errors / 2; ++i) errors_[i] = errors_[2 * i];
    errors_.resize(most_errors / 2);
    error_stride_ *= 2;
  }

  bool has_escaped() const { return last_value_ >= escape_level; }

  /// 0 for a run that started specialised.
  double escape_time() const { return std::isnan(escape_time_) ? 0 : escape_time_; }

  /// NaN for a run that never was below the lower level.
  double escape_rate() const { return std::log(upper_level / lower_level) / (upper_time_ - lower_time_); }

  double median_error() const {
    std::vector<double> sorted(errors_.data() + errors_.size() / 3, errors_.data() + errors_.size());
    std::sort(sorted.begin(), sorted.end());
    return (sorted[(sorted.size() - 1) / 2] + sorted[sorted.size() / 2]) / 2;
  }

  void transfer(Transfer& io) {
    io(last_alpha_, last_value_, lower_time_, upper_time_, escape_time_, error_stride_, errors_);
  }

 private:
  void note_rise(double level, double alpha, double value, double& time) const {
    if (last_value_ < level && value >= level) {
      time = last_alpha_ + (alpha - last_alpha_) * (level - last_value_) / (value - last_value_);
    }
  }

  double last_alpha_ = 0;
  double last_value_ = not_a_number;
  double lower_time_ = not_a_number;
  double upper_time_ = not_a_number;
  double escape_time_ = not_a_number;
  std::uint64_t error_stride_ = 1;
  std::vector<double> errors_;
};

class PlateauMeasurement final : public Training {
 public:
  explicit PlateauMeasurement(const Runs& runs)
      : Training(runs),
        interval_(std::clamp(1 / (stops_per_time_scale * runs.setup.eta), 1 / runs.setup.N, 1e300)),
        histories_(runs.count) {}

  void transfer(Transfer& io) override {
    Training::transfer(io);
    io(histories_);
  }

 private:
  double alpha_at(std::uint64_t stop) const {
    return std::min(static_cast<double>(stop) * interval_, runs_.setup.alpha_max);
  }

  std::uint64_t examples_at_stop(std::uint64_t stop) const override {
    return runs_.examples_at(alpha_at(stop));
  }

  bool read(std::uint64_t stop, std::size_t run, const OrderParameters& state, Values& values) override {
    const Setup& setup = setup_of_run();
    PlateauHistory& history = histories_[run];
    history.add_specialisation(alpha_at(stop), specialisation(setup, state));
    const bool ends = history.has_escaped() || alpha_at(stop) == setup.alpha_max;
    bool diverged = false;
    if (ends || history.wants_error(stop)) {
      const double eg = generalisation_error(setup, state);
      diverged = has_diverged(eg);
      history.add_error(eg);
    }
    if (!ends && !diverged) return false;

    const bool escaped = history.has_escaped() && !diverged;
    values.of("censored", run)[0] = escaped ? 0 : 1;
    values.of("escape_time", run)[0] = escaped ? history.escape_time() : setup.alpha_max;
    if (escaped) values.of("escape_rate", run)[0] = history.escape_rate();
    if (!diverged && stop > 0) values.of("eg", run)[0] = history.median_error();
    return true;
  }

  double interval_;
  std::vector<PlateauHistory> histories_;
};

}  // namespace

std::unique_ptr<Measurement> measure_plateau(const Runs& runs) {
  return std::make_unique<PlateauMeasurement>(runs);
}

}  // namespace etasweep::online
