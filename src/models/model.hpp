// What a model is to the rest of the program: a declaration, a theory and a simulation.
// A model knows nothing of MPI, HDF5 or YAML, and all of its functions may be called from several threads.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/bytes.hpp"
#include "core/layout.hpp"
#include "core/point.hpp"
#include "core/stop.hpp"
#include "models/declaration.hpp"

namespace etasweep {

struct StudyHeader;

/// A vector or matrix given under `network:`. A vector has columns = 0.
struct NetworkArray {
  std::string name;
  std::uint64_t rows = 0;
  std::uint64_t columns = 0;
  std::vector<double> values;  ///< Row after row.

  bool operator==(const NetworkArray&) const = default;
  void transfer(Transfer& io) { io(name, rows, columns, values); }
};

/// One point of one study.
struct Request {
  const StudyHeader& study;
  Point point;
  Engine engine = Engine::none;
  std::uint32_t runs_end =
      0;  ///< The caller means to go on with the runs below this, so a model may work ahead.

  /// What the job or the point's case gives under `network`, with its formulas worked out; else null.
  std::shared_ptr<const NetworkArray> network_array(std::string_view parameter) const;
};

/// Why a point cannot be computed. `key` is the parameter or job key whose line the message points at.
struct Problem {
  std::string key;
  std::string message;  ///< Quotes what is wrong and names the remedy.
};

/// Estimates for one core, good to a factor of a few. The scheduler corrects them as results come in.
struct Cost {
  double theory_seconds = 0;
  double run_seconds = 0;   ///< For one run of a full group.
  std::uint32_t group = 1;  ///< Runs that one Simulation advances together: a power of two, on every CPU.
  double memory_bytes = 0;  ///< For the theory or one Simulation, whichever is more.
};

/// Up to Cost::group consecutive runs in progress. A run's bits do not depend on the runs beside it.
class Simulation {
 public:
  virtual ~Simulation() = default;

  /// Works for about 50 ms at most, writing the values of its i-th run into row i. True when all are done.
  virtual bool advance(Values& runs) = 0;

  /// Saves or restores all that `advance` changes, apart from the values. A state is restored into a new
  /// Simulation of the same request and runs, by the same build, though perhaps at another vector width.
  virtual void transfer(Transfer& io) = 0;

  /// Whether it could be saved now.
  virtual bool has_state() const { return true; }
};

class Model {
 public:
  virtual ~Model() = default;

  virtual const Declaration& declaration() const = 0;

  /// What is wrong with a point whose values are each within their bounds. Called for every point of a job,
  /// so it is quick. The engine is `none` if the point has no runs.
  virtual std::vector<Problem> check(const Request& request) const = 0;

  /// Resets the values that make no difference at a point to their defaults, so that they make no second one.
  virtual void normalise(std::string_view /*measure*/, std::vector<double>& /*values*/) const {}

  /// Why an engine is not exact at this point; empty if it is.
  virtual std::string obstacle(Engine /*engine*/, const Point& /*point*/) const { return {}; }

  /// Something the user should be told once, such as that this combination has no theory; mostly empty.
  virtual std::string notice(const Request& /*request*/) const { return {}; }

  virtual Cost cost(const Request& request) const = 0;

  /// Fills row 0 of `theory`. Polls `stop` at least ten times a second.
  virtual void theory(const Request& request, Values& theory, StopToken stop) const = 0;

  /// Sets up runs [first_run, first_run + count), quickly: long preparation belongs in `advance`.
  /// `request` outlives the simulation.
  virtual std::unique_ptr<Simulation> simulate(const Request& request, std::uint32_t first_run,
                                               std::uint32_t count) const = 0;
};

}  // namespace etasweep
