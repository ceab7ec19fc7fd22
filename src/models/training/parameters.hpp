// The parameters and quantities that the models which train by mini-batches have in common, and what they
// amount to at a point. docs/training.md defines them.
#pragma once

#include <optional>

#include "models/model.hpp"
#include "models/training/gaussian_examples.hpp"
#include "models/training/optimizer.hpp"
#include "models/training/sampler.hpp"

namespace etasweep::training {

/// N, alpha, data, test_data, target, standardize, spectrum_exponent, teacher_exponent, noise, spectrum,
/// teacher_weights, batch_size, sampling, eta, optimizer, momentum, beta2, weight_decay, schedule, t and
/// threshold, for measures called curve, stability and critical. A `default_batch_size` of NaN stands for the
/// whole set, and for 1 where examples are fresh.
std::vector<Parameter> training_parameters(double default_batch_size);

/// eg, et, diverged, converged and log_eg, over time.
std::vector<Quantity> curve_quantities();

/// For Model::normalise. `schema` is the model's own declaration.
void normalise_training(const std::vector<Parameter>& schema, std::vector<double>& values);

/// For Model::check. Training may be made of the request only if this finds nothing.
std::vector<Problem> check_training(const Request& request);

/// For Model::notice: a warning if a file's header suggests another label than the one that is taken.
std::string training_notice(const Request& request);

enum class Source : std::uint8_t { fresh, drawn, file };

/// A point as plain numbers. It is quick to make, and loads no data.
struct Training {
  explicit Training(const Request& request);

  Source source;
  std::optional<GaussianLaw> law;  ///< Unless the source is a file.
  double N = 0;
  Batches batches;
  double test_examples = 0;  ///< The rows of `test_data`.
  double eta;
  OptimizerSettings optimizer;
};

struct Errors {
  double eg = not_a_number;  ///< NaN only for a file without test data; then et stands in for it.
  double et = not_a_number;
};

/// Writes the curve quantities of one run.
class CurveRecord {
 public:
  explicit CurveRecord(const Request& request);

  /// The run has diverged once its error is not finite, or is 1e12 times the greater of 1 and this.
  void set_scale(double starting_error) { limit_ = 1e12 * std::max(1.0, starting_error); }

  /// For the time of that index. If the run has diverged it marks all later times too, and returns false.
  bool write(const Errors& errors, std::size_t time, Values& values, std::size_t row) const;

 private:
  double threshold_;
  bool has_eg_;
  double limit_ = 1e12;
};

}  // namespace etasweep::training
