#include "models/mlp/theory/lazy.hpp"

#include <cmath>
#include <utility>

#include "models/mlp/theory/kernel.hpp"
#include "models/mlp/theory/modes.hpp"
#include "models/study.hpp"
#include "models/training/schedule.hpp"

namespace etasweep::mlp {
namespace {

// Fixed, so that every machine chooses alike.
constexpr double most_training_rows = 2048;
constexpr double most_test_pairs = 2.5e7;
constexpr double most_kernel_nanoseconds = 1.2e11;

constexpr const char* overflow_note =
    "There is no theory where the kernel overflows, which standardize: unit may prevent.";

// Why there is no kernel to speak of, as a note; empty if there is one.
std::string why_no_kernel(const Setup& setup) {
  if (setup.source != Source::file || setup.scaling != 0 || setup.classes)
    return "There is theory only for lazy scaling with the squared loss, on the examples of a file.";
  if (setup.W0 || setup.W0_deep || setup.w0 || !std::isnan(setup.common_w0))
    return "There is no theory for a given start, since it is that of random weights.";
  const double P = setup.batches.examples;
  if (P > most_training_rows) return "There is no theory for a file of more than 2048 rows.";
  if (P * P / 2 * kernel_nanoseconds(setup) > most_kernel_nanoseconds)
    return "There is no theory where the kernel would take minutes, as at this depth and number of rows.";
  return {};
}

std::string why_the_kernel_moves(const Setup& setup) {
  if (!setup.optimizer.is_linear()) return "Beyond the start, there is theory only for sgd and nesterov.";
  if (setup.optimizer.weight_decay > 0)
    return "Beyond the start there is no theory for weight decay, which shrinks the kernel.";
  return {};
}

std::string why_no_test_error(const Setup& setup) {
  if (setup.test_examples == 0)
    return "There is no 'eg' without test_data, so 'diverged' and 'converged' go by et.";
  const double pairs = setup.test_examples * setup.batches.examples;
  if (pairs > most_test_pairs || pairs * kernel_nanoseconds(setup) > most_kernel_nanoseconds)
    return "There is no theory of 'eg' for so many pairs of test and training rows.";
  return {};
}

// A linear map on one mode's a, b and momentum m, which start at 1, 0 and 0. It is kept as its difference
// from the identity in a, so that slow modes lose no digits.
struct ModeMap {
  double aa = 0, am = 0, ma = 0, mm = 1, ba = 0, bm = 0;

  // m <- mu m + a; the step is d = rate m, or rate (a + mu m) for Nesterov; b <- b + d; a <- a - lambda d.
  static ModeMap of_step(const training::OptimizerSettings& optimizer, double rate, double lambda) {
    const double mu = optimizer.momentum;
    const bool looks_ahead = optimizer.method == training::Method::nesterov;
    const double by_a = rate * (looks_ahead ? 1 + mu : 1), by_m = rate * mu * (looks_ahead ? mu : 1);
    return {.aa = -lambda * by_a, .am = -lambda * by_m, .ma = 1, .mm = mu, .ba = by_a, .bm = by_m};
  }

  ModeMap twice() const {
    return {.aa = aa * (2 + aa) + am * ma,
            .am = am * (1 + aa + mm),
            .ma = ma * (1 + aa + mm),
            .mm = mm * mm + am * ma,
            .ba = ba * (2 + aa) + bm * ma,
            .bm = bm * (1 + mm) + ba * am};
  }

  void apply(double& a, double& b, double& m) const {
    b += ba * a + bm * m;
    const double earlier = std::exchange(m, ma * a + mm * m);
    a += aa * a + am * earlier;
  }
};

class ModePaths {
 public:
  ModePaths(const Point& point, const Setup& setup, const Modes& modes)
      : setup_(setup), modes_(modes), schedule_(point), a_(size(), 1), b_(padded(size())), m_(size()) {}

  // At a constant rate, by repeated squaring from the start.
  void advance_to(double t, StopToken stop) {
    for (; !schedule_.is_constant() && steps_ < t; ++steps_) {
      stop.poll();
      const double rate = setup_.eta * schedule_(steps_);
      for (std::size_t k = 0; k < size(); ++k) step_of(k, rate).apply(a_[k], b_[k], m_[k]);
    }
    for (std::size_t k = 0; schedule_.is_constant() && k < size(); ++k) {
      a_[k] = 1;
      b_[k] = m_[k] = 0;
      ModeMap power = step_of(k, setup_.eta * schedule_(0));
      for (auto left = static_cast<std::uint64_t>(t); left > 0; left /= 2, power = power.twice()) {
        if (left % 2 == 1) power.apply(a_[k], b_[k], m_[k]);
      }
    }
  }

  double training_error() const {
    double error = 0;
    for (std::size_t k = 0; k < size(); ++k) error += modes_.shares[k] * a_[k] * a_[k];
    return std::isnan(error) ? infinity : error;
  }

  // A null mode moves no output.
  double test_error() const {
    Vector b = b_;
    for (std::size_t k = 0; k < size(); ++k) b[k] = modes_.eigenvalues[k] > 0 ? b[k] : 0;
    return modes_.test_error(b);
  }

 private:
  std::size_t size() const { return modes_.eigenvalues.size(); }
  ModeMap step_of(std::size_t k, double rate) const {
    return ModeMap::of_step(setup_.optimizer, rate, modes_.eigenvalues[k]);
  }

  const Setup& setup_;
  const Modes& modes_;
  training::Schedule schedule_;
  Vector a_, b_, m_;
  double steps_ = 0;
};

void write_curve(const Request& request, const Setup& setup, double sharpness, Values& theory,
                 StopToken stop) {
  const std::string no_test = why_no_test_error(setup), moves = why_the_kernel_moves(setup);
  const auto modes = modes_of(request.point, setup, setup.eta_w / setup.eta, no_test.empty(), stop);
  if (modes->eigenvalues.empty()) return theory.note(overflow_note);
  ModePaths paths(request.point, setup, *modes);
  if (!no_test.empty()) theory.note(no_test);
  for (std::size_t time = 0; time < request.study.times.size(); ++time) {
    const double t = request.study.times[time];
    if (t > 0 && !moves.empty()) return theory.note(moves);
    theory.of("sharpness")[time] = sharpness;
    if (t > 0 && !setup.batches.are_full()) {
      theory.note("Beyond the start, there is theory of the errors only for the full batch.");
      continue;
    }
    stop.poll();
    paths.advance_to(t, stop);
    theory.of("et")[time] = paths.training_error();
    if (no_test.empty()) theory.of("eg")[time] = paths.test_error();
    if (t > 0 && setup.eta > setup.edge_rate(modes->eigenvalues[0]))
      theory.note("Above eta_lazy, 'et' and 'eg' diverge at infinite width; a finite network may catapult.");
  }
}

}  // namespace

void lazy_theory(const Request& request, const Setup& setup, Values& theory, StopToken stop) {
  if (std::string reason = why_no_kernel(setup); !reason.empty()) return theory.note(std::move(reason));
  const auto modes =
      modes_of(request.point, setup, 1, setup.is_curve && why_no_test_error(setup).empty(), stop);
  if (modes->eigenvalues.empty()) return theory.note(overflow_note);
  if (setup.is_curve) return write_curve(request, setup, modes->eigenvalues[0], theory, stop);
  theory.of("eta_lazy")[0] = setup.edge_rate(modes->eigenvalues[0]);
}

// The modes are left out of the time, unless they are the point's own: each process finds them once.
Cost theory_cost(const Request& request, const Setup& setup) {
  if (!why_no_kernel(setup).empty()) return {.theory_seconds = 1e-5};
  const double P = setup.batches.examples,
               tested = why_no_test_error(setup).empty() ? setup.test_examples : 0;
  const auto times = static_cast<double>(request.study.times.size());
  const double steps = training::Schedule(request.point).is_constant() ? times * 30 : setup.last_time;
  const double own_modes = setup.is_curve && setup.eta_w != setup.eta ? 2 * P * P * P : 0;
  return {.theory_seconds = 1e-9 * (2e4 + 4 * P * steps + (tested > 0 ? 0.3 * times * P * P : 0) + own_modes),
          .memory_bytes = 1e6 + sizeof(double) * P * (20 * P + 10 * tested)};
}

}  // namespace etasweep::mlp
