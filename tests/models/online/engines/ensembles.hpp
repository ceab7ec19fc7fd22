// Ensembles of the on-line model, and their statistics.
#pragma once

#include <cmath>
#include <numeric>

#include "core/text.hpp"
#include "models/online/model.hpp"
#include "support/catch.hpp"
#include "support/point_study.hpp"

namespace etasweep::testing {

using Sample = std::vector<double>;

/// Standard errors that a normal statistic exceeds, either way, with probability 10⁻⁶.
constexpr double normal_bound = 4.9;

inline PointStudy online_study(const std::string& measure, Settings settings, const Settings& changes = {},
                               std::vector<double> times = {}) {
  for (const auto& [name, value] : changes) settings[name] = value;
  return {online_model(), measure, settings, std::move(times)};
}

inline Values theory_of(const std::string& measure, const Settings& settings,
                        std::vector<double> times = {}) {
  return online_study(measure, settings, {}, std::move(times)).theory();
}

inline double last_of(Values values, std::string_view name) { return values.of(name).back(); }

inline std::string notes_of(const Values& values) { return join(values.notes(), " "); }

inline std::string described(const Settings& settings) {
  std::string text;
  for (const auto& [name, value] : settings) text.append(name).append("=").append(value).append(" ");
  return text;
}

/// One value of a quantity, from each run.
inline Sample sample_of(Values& runs, std::string_view name, std::size_t index = 0) {
  Sample sample;
  const std::size_t stride = runs.layout().size();
  for (std::size_t at = runs.layout()[name].offset + index; at < runs.data().size(); at += stride) {
    sample.push_back(runs.data()[at]);
  }
  return sample;
}

struct Estimate {
  double value = 0;
  double error = 0;
};

inline Estimate mean_of(const Sample& sample) {
  const auto count = static_cast<double>(sample.size());
  const double mean = std::accumulate(sample.begin(), sample.end(), 0.0) / count;
  double squares = 0;
  for (const double value : sample) squares += (value - mean) * (value - mean);
  return {mean, std::sqrt(squares / (count - 1) / count)};
}

inline Estimate variance_of(Sample sample) {
  const double mean = mean_of(sample).value;
  for (double& value : sample) value = (value - mean) * (value - mean);
  return mean_of(sample);
}

/// What a mean tends to, if it differs from that by c/N^exponent, from sizes N and 4N.
inline Estimate extrapolated(const Estimate& at_n, const Estimate& at_4n, double exponent = 1) {
  const double gain = 1 / (std::pow(4, exponent) - 1);
  return {at_4n.value + gain * (at_4n.value - at_n.value),
          std::hypot((1 + gain) * at_4n.error, gain * at_n.error)};
}

inline Estimate mean_over_runs(const PointStudy& study, const char* name, std::uint32_t count,
                               Engine engine = Engine::reduced) {
  Values runs = study.runs(engine, count);
  return mean_of(sample_of(runs, name));
}

inline void check_agreement(const Estimate& a, const Estimate& b) {
  CHECK_THAT(a.value, WithinAbs(b.value, normal_bound * std::hypot(a.error, b.error)));
}

}  // namespace etasweep::testing
