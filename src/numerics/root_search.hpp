// The search for one run's critical rate. The runs of a group search side by side and can be saved half way,
// so this is a state that is told each value, and not a routine that calls a function.
#pragma once

namespace etasweep {

/// Finds where f turns positive on (0, ∞). It halves or doubles x until the sign changes, and then closes in
/// by the method of Chandrupatla (1997). f may be infinite.
class RootSearch {
 public:
  /// The root is 0 if f is positive all the way down to start/2^octaves, and inf if it is nowhere positive up
  /// to start·2^octaves.
  static constexpr int octaves = 24;

  /// The search ends with a secant through a bracket of this relative width.
  static constexpr double tolerance = 1e-4;

  explicit RootSearch(double start = 1) : next_(start) {}

  bool done() const { return stage_ == Stage::done; }

  /// Where f is wanted next; the root once it is done.
  double x() const { return next_; }

  /// Takes f(x()).
  void take(double f);

 private:
  enum class Stage { widening, narrowing, done };

  struct Sample {
    double x = 0;
    double f = 0;
  };

  void widen();
  void narrow();

  double next_;
  Sample newest_;
  Sample opposite_;  ///< The other end of the bracket.
  Sample dropped_;   ///< What `newest_` put out of the bracket.
  int taken_ = 0;
  Stage stage_ = Stage::widening;
};

}  // namespace etasweep
