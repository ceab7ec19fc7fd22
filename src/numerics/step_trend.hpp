// What a solver's latest steps say about the next ones.
#pragma once

namespace etasweep {

class StepTrend {
 public:
  /// An accepted step of the size `h`, which has moved the state by `motion`. `wanted` is the size that its
  /// error asks for, or 0 if that is not known.
  void add(double h, double motion, double wanted);

  /// The factor by which the wanted size is about to fall (Gustafsson, 1994); at most 1.
  double shrinkage() const { return shrinkage_; }

  /// Whether the speed has soared while the ground that a step covers has fallen in proportion, as on the
  /// way into a pole.
  bool nears_pole() const {
    return speed_ > 10 * widest_speed_ && motion_ * speed_ < 3 * widest_motion_ * widest_speed_;
  }

 private:
  double wanted_ = 0;
  double shrinkage_ = 1;
  double speed_ = 0;
  double motion_ = 0;
  double widest_speed_ = 0;  ///< Of the step that has moved furthest since the speed began to rise.
  double widest_motion_ = 0;
};

}  // namespace etasweep
