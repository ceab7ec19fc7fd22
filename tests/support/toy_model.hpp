// A model small enough to reason about, for the tests of the sweep and the store.
//
// Run r of the point x has y(t) = x·t + u, with u uniform on [0, 1) from the run's stream, and "diverges"
// from t = 3 on if u > 0.8. A point whose x is in `failing` throws.
#pragma once

#include <atomic>
#include <set>
#include <string>
#include <vector>

#include "models/study.hpp"

namespace etasweep::testing {

class ToyModel final : public Model {
 public:
  ToyModel();

  const Declaration& declaration() const override { return declared; }
  std::vector<Problem> check(const Request& /*request*/) const override { return {}; }
  Cost cost(const Request& request) const override;
  void theory(const Request& request, Values& theory, StopToken stop) const override;
  std::unique_ptr<Simulation> simulate(const Request& request, std::uint32_t first_run,
                                       std::uint32_t count) const override;

  /// A study of the points `xs`, which must rise.
  Study study(const std::vector<double>& xs, std::uint32_t runs, std::vector<double> times = {1, 2, 3}) const;

  Declaration declared;
  std::set<double> failing;
  double claimed_run_seconds = 1e-6;
  int slices = 1;  ///< Calls of `advance` that a group needs; all but the last sleep for a millisecond.

  mutable std::atomic<int> theories_computed = 0;
  mutable std::atomic<int> runs_computed = 0;
  mutable std::atomic<int> slices_computed = 0;
};

}  // namespace etasweep::testing
