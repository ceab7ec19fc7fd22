// The factors are nanoseconds on one core with AVX2.
#include "models/batch/cost.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "models/batch/engines/run.hpp"
#include "models/study.hpp"

namespace etasweep::batch {
namespace {

struct Effort {
  double nanoseconds = 0;
  double doubles = 0;
};

// What a run is asked for, as far as it decides the cost.
struct Workload {
  MeasureKind measure = MeasureKind::curve;
  double N = 0;
  double P = 0;
  bool anisotropic = false;
  double steps = 0;
  bool beyond_steps = false;  // Whether a finite time lies beyond the stepping limit.
  bool fixed_point = false;

  double rank() const { return std::min(N, P); }
  bool trains() const { return measure == MeasureKind::curve || measure == MeasureKind::stopping; }
};

// The steps after which a run has come to rest or exploded, by the edges of an isotropic spectrum.
double steps_in_motion(const Point& point) {
  const double root = std::sqrt(point["alpha"]);
  const double top = (1 + root) * (1 + root);
  const double bottom = std::pow(std::abs(1 - root) + 1 / point["N"], 2) / covariance_of(point).condition();
  const Descent descent{.eta = point["eta"] / (point.choice("scaling") == "relative" ? top : 1),
                        .decay = point["weight_decay"],
                        .momentum = point["momentum"]};
  const double slowest = std::max(Root(descent, top, descent.margin(top)).log_size,
                                  Root(descent, bottom, descent.margin(bottom)).log_size);
  return 32 + (slowest > 0 ? 230 : 36) / std::abs(slowest);
}

Workload workload_of(const Request& request) {
  const Point& point = request.point;
  Workload work{
      .measure = measure_of(request), .N = point["N"], .anisotropic = point["spectrum_exponent"] != 0};
  work.P = example_count(point["alpha"], work.N);
  const std::vector<double>& times = request.study.times;
  const auto finite_end = std::lower_bound(times.begin(), times.end(), infinity);
  double last = finite_end == times.begin() ? 0 : *(finite_end - 1);
  if (work.measure == MeasureKind::stopping && request.engine == Engine::reduced) {
    last = std::min(point["t_max"], 5 / point["eta"]);
  }
  if (last > 0) last = std::min(last, steps_in_motion(point));
  const double limit = stepping_limit(request.engine, work.N, work.P);
  work.steps = std::min(last, limit) + 1;
  work.beyond_steps = last > limit;
  work.fixed_point = finite_end != times.end() || work.measure == MeasureKind::stopping;
  return work;
}

Effort reduced_effort(const Workload& work) {
  const double n = work.rank();
  if (!work.trains()) {
    const double rows = rows_that_matter(work.measure, work.N, work.P);
    return {3000 + (work.measure == MeasureKind::critical ? 25 : 40) * rows + 2000 * std::cbrt(n), 2 * rows};
  }
  const double reach = std::min(n, 10 * std::sqrt(work.steps));
  Effort effort{2000 + 5 * work.P + work.steps * (30 + 0.6 * reach), 12 * reach};
  if (work.fixed_point || work.beyond_steps) effort.doubles = 24 * n;
  if (work.fixed_point) effort.nanoseconds += 150 * n;
  if (work.beyond_steps) effort.nanoseconds += 50 * n * n;
  return effort;
}

Effort direct_effort(const Workload& work) {
  const double entries = work.P * (work.N + 8);
  Effort effort{2000 + 4 * entries + 50 * work.P, entries};
  const bool by_gram = work.P > work.N && work.steps > 4 + work.N / 1024;
  const double triangle = work.N * (work.N + 16) / 2;
  if (work.trains()) effort.nanoseconds += work.steps * (200 + 0.25 * (by_gram ? triangle : entries));
  if (by_gram) effort = {effort.nanoseconds + 0.05 * work.P * triangle, entries + triangle};
  if (uses_lanczos(work.measure, work.N, work.P))
    return {effort.nanoseconds + (40 + 10 * std::cbrt(work.rank())) * 0.3 * entries, entries};
  if (work.trains() && !work.fixed_point && !work.beyond_steps) return effort;
  effort.nanoseconds += work.rank() * (0.3 * entries + 20 * work.P + 500);
  if (work.trains() && work.anisotropic) {
    effort.nanoseconds += work.rank() * work.N * (0.3 * work.N + work.rank());
    effort.doubles += work.N * work.N;
  }
  return effort;
}

double theory_nanoseconds(const Request& request) {
  const MeasureKind measure = measure_of(request);
  const bool anisotropic = request.point["spectrum_exponent"] != 0;
  if (measure == MeasureKind::stability || measure == MeasureKind::critical) return anisotropic ? 2e5 : 1000;
  const double momentum = request.point["momentum"];
  const double ringing = momentum / (1 - momentum);
  const double per_time = momentum > 0 ? 5000 + 500 * ringing : 300;
  const double evaluations = measure == MeasureKind::curve
                                 ? per_time * static_cast<double>(request.study.times.size())
                                 : 1.5e5 + ringing * (3000 + 20 * ringing);
  return (anisotropic ? 1e7 : 5000) + evaluations;
}

}  // namespace

Cost estimate_cost(const Request& request) {
  const auto times = static_cast<double>(request.study.times.size());
  Cost cost{.theory_seconds = 1e-9 * theory_nanoseconds(request), .memory_bytes = 1e5 + 40 * times};
  if (request.engine == Engine::none) return cost;
  const Workload work = workload_of(request);
  const Effort effort = request.engine == Engine::reduced ? reduced_effort(work) : direct_effort(work);
  cost.run_seconds = 1e-9 * (effort.nanoseconds + 20 * times);
  cost.memory_bytes += 8 * effort.doubles;
  // Runs are grouped only to share the reading of the point, which matters for the shortest.
  cost.group = std::bit_floor(static_cast<std::uint32_t>(std::clamp(2e-4 / cost.run_seconds, 1.0, 32.0)));
  return cost;
}

}  // namespace etasweep::batch
