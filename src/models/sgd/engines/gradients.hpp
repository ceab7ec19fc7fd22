// Where one run's gradients come from. Under stability and critical all labels are 0, so that the weights are
// themselves the departure from the fixed point.
#pragma once

#include <memory>
#include <optional>

#include "models/sgd/setup.hpp"
#include "models/training/budget.hpp"
#include "models/training/schedule.hpp"

namespace etasweep::sgd {

using training::Budget;

/// What the runs of one point share.
struct RunSetup : Setup {
  explicit RunSetup(const Request& asked);

  const Request& request;
  Hash128 key;
  training::Schedule schedule;
  std::size_t inputs;                              ///< N
  double step_cost;                                ///< In nanoseconds.
  std::optional<training::Population> population;  ///< Of Gaussian examples.
  std::shared_ptr<const training::DataSet> data;   ///< Of a file.
  std::shared_ptr<const training::DataSet> test;
};

class Gradients {
 public:
  virtual ~Gradients() = default;

  /// Draws or finds what the run needs before its first step.
  virtual bool prepare(Budget& /*budget*/) { return true; }

  /// Works on the next batch. Once that is done, its mean gradient is `gradient` times the factor returned.
  virtual std::optional<double> next(const Vector& weights, Vector& gradient, Budget& budget) = 0;

  /// Goes back to the first batch.
  virtual void rewind() = 0;

  /// For each row.
  virtual std::vector<training::Errors> errors(View weights, Budget& budget) = 0;

  /// Takes out the part that lies in the null space of H.
  virtual void project(std::span<double> departure, Budget& budget) const = 0;

  virtual void transfer(Transfer& io) = 0;
};

/// `setup` outlives them.
std::unique_ptr<Gradients> fresh_gradients(const RunSetup& setup, std::uint32_t run);
std::unique_ptr<Gradients> reused_gradients(const RunSetup& setup, std::uint32_t run);

inline std::unique_ptr<Gradients> make_gradients(const RunSetup& setup, std::uint32_t run) {
  return setup.source == Source::fresh ? fresh_gradients(setup, run) : reused_gradients(setup, run);
}

/// Half the mean squared difference from the teacher's field.
double population_error(const training::Population& population, std::span<const double> weights);

/// Sets the weights of inputs without variance to 0.
void drop_idle_inputs(const training::Population& population, std::span<double> weights);

}  // namespace etasweep::sgd
