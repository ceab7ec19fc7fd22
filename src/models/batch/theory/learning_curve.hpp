// The errors and overlaps for N -> inf, as integrals over the spectrum of B.
#pragma once

#include <memory>
#include <vector>

#include "core/stop.hpp"
#include "models/batch/setup.hpp"
#include "models/batch/theory/spectrum.hpp"

namespace etasweep::batch {

struct CurvePoint {
  double eg = 0;
  double et = 0;
  double R = 0;
  double Q = 0;
};

/// The quadrature rule follows the time in octaves, so a value depends on its own time alone, and rising
/// times are the quickest order to ask in.
class LearningCurve {
 public:
  LearningCurve(const Setup& setup, StopToken stop);

  double eg_floor() const { return moments_.unlearnable / 2; }
  CurvePoint at(double t);

  /// Whether eg(t+1) > eg(t) by more than rounding, however small the difference is beside eg.
  bool rises_after(double t);

  /// et(t) less its value at the fixed point.
  double excess_training_error(double t);

  /// Descent::ringing_time of the whole spectrum.
  double ringing_time() const;

 private:
  struct Octave {
    double first = -1;
    double end = -1;
  };

  Root root_at(bool upper, double x) const;
  bool needs_splitting(const Panel& panel);
  void add_nodes(const Panel& panel);
  void build_rule();
  void evaluate(double t);
  void evaluate_in_search(double t);
  CurvePoint overflowed(double t) const;

  const Setup& setup_;
  StopToken stop_;
  TeacherMoments moments_;
  double signal_;  // H^2
  double noise_;   // sigma^2 = G - H^2 + noise^2: to a linear student the unlearnable part is noise too.
  std::shared_ptr<Spectrum> spectrum_;
  double slowest_;  // The greatest ln |z| on the spectrum.
  Octave octave_;
  double time_ = -1;  // Of the modes.
  Modes modes_;
  std::vector<double> label_power_;    // (H^2 xi + sigma^2) dnu
  std::vector<double> weighted_mass_;  // dnu_C
};

/// The greatest ln |z| on the spectrum, which is at one of its edges.
double slowest_log_root(const Setup& setup);

}  // namespace etasweep::batch
