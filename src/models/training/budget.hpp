// The work that one slice of a simulation may do.
#pragma once

namespace etasweep::training {

/// Counts estimated nanoseconds and reads no clock, so a test can cut a run at the same places every time.
/// Every stage of a run has the form `bool advance(Budget&)`: it works while there is budget left, and
/// returns whether it is complete. Where the cuts fall changes no result.
class Budget {
 public:
  explicit Budget(double nanoseconds) : left_(nanoseconds) {}

  bool spent() const { return left_ <= 0; }
  void spend(double nanoseconds) { left_ -= nanoseconds; }

 private:
  double left_;
};

}  // namespace etasweep::training
