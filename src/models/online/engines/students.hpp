// What both engines are: the students of consecutive runs, each learning from its own examples.
#pragma once

#include <cmath>
#include <cstdint>
#include <memory>
#include <span>

#include "models/online/setup.hpp"

namespace etasweep::online {

/// The runs that the reduced engine advances together: enough vectors to hide the latency of one step.
inline constexpr std::uint32_t reduced_group = 32;

/// Runs [first, first + count) of one point.
struct Runs {
  Setup setup;
  Engine engine = Engine::none;
  Hash128 key;
  std::uint32_t first = 0;
  std::uint32_t count = 0;

  /// The teacher's units in an orthonormal frame of M directions: lower triangular, with T =
  /// teacher·teacherᵀ.
  Matrix teacher;

  /// The examples in a fraction of a millisecond of work.
  std::uint64_t piece = 1;

  /// round(αN).
  std::uint64_t examples_at(double alpha) const {
    return static_cast<std::uint64_t>(std::round(alpha * setup.N));
  }

  /// What eta_decay and the schedule make of the first layer's `step` after `seen` examples.
  double step_at(double step, std::uint64_t seen) const {
    const auto examples = static_cast<double>(seen);
    return setup.scheduled(step / (1 + setup.eta_decay * examples / setup.N), examples / setup.N);
  }

  /// Whether the inputs lack the room for student and teacher to have any overlaps that are asked for.
  bool is_crowded() const { return setup.N <= static_cast<double>(setup.K + setup.M); }

  /// The step of w or of a bias that is trained at `rate`.
  double second_layer_step(double rate) const { return rate / std::pow(setup.N, setup.scaling); }
};

Runs make_runs(const Request& request, std::uint32_t first_run, std::uint32_t count);

enum class Dynamics : std::uint8_t {
  full,  ///< The learning rule of setup.hpp.

  /// That rule to first order about student = teacher. J, w and bias then hold the departure from the
  /// teacher; g and g′ are taken at the teacher's fields, and with a_i = v_i g′_i the step uses e = −Σ [a_i
  /// (J_i·ξ + bias_i) + g_i w_i] and δ_i = a_i e.
  linearised,
};

/// One student, less its orientation outside the teacher's frame.
struct Snapshot {
  Matrix along;  ///< K×M: the coordinates of each J_i in the teacher's frame.
  Matrix Q;
  std::vector<double> w;
  std::vector<double> bias;

  /// From the wide engine, which has no `along`. T is empty unless the run has drawn its own.
  Matrix R;
  Matrix T;
};

/// Weights that have decayed below this are set to 0 now and then. Left alone, they would sink into the
/// denormal numbers, with which some CPUs are a hundred times slower.
inline constexpr double negligible_weight = 1e-100;

class Students {
 public:
  virtual ~Students() = default;

  /// Does one short part of the setting up. Nothing but `transfer` may be called until it has returned true.
  virtual bool prepare() { return true; }

  /// Presents the next examples. How they are divided among calls changes nothing.
  virtual void learn(std::uint64_t examples) = 0;

  /// `run` counts from the first of the group.
  virtual Snapshot snapshot(std::size_t run) const = 0;

  /// Σ |J_i|² + w_i² + bias_i² for each run.
  virtual void squared_norms(std::span<double> norms) const = 0;

  /// Takes `along`, w and bias from `values`, and replaces the K parts of J that lie across the teacher's
  /// frame by the K×K matrix `mixing` times them.
  virtual void replace(std::size_t run, const Snapshot& values, const Matrix& mixing) = 0;

  /// Multiplies all of a run's weights.
  virtual void scale(std::size_t run, double factor);

  virtual void transfer(Transfer& io) = 0;
};

/// Students at their start, with a first-layer rate for each run. `runs` must outlive them.
std::unique_ptr<Students> make_students(const Runs& runs, Dynamics dynamics, std::span<const double> eta);

std::unique_ptr<Students> reduced_students(const Runs& runs, Dynamics dynamics, std::span<const double> eta);
std::unique_ptr<Students> direct_student(const Runs& runs, Dynamics dynamics, double eta);
std::unique_ptr<Students> wide_student(const Runs& runs, Dynamics dynamics, double eta);

}  // namespace etasweep::online
