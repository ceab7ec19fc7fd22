// The limit of a rising sequence whose terms are a power series in qⁿ, for an unknown q below 0.9. The rise
// from one term to the next is such a series too. So the terms are a polynomial in the rise, which is taken
// at 0 (Germain-Bonne's transformation).
#pragma once

#include <optional>
#include <vector>

namespace etasweep {

class RisingSequence {
 public:
  /// A term that does not fit such a sequence ends it, and begins another.
  void add(double term);

  /// The next term does not follow on the last, but has the same limit.
  void skip() { terms_.clear(); }

  std::optional<double> limit() const;

  /// Whether the error of the limit is a small part of the way that is left to it.
  bool is_converging() const;

  /// Whether the limit is good to about 10⁻⁶, or to 10⁻⁴ and the errors of the terms have taken over.
  bool is_final() const;

 private:
  double error(std::size_t k) const;
  std::size_t best() const;

  std::vector<double> terms_;  ///< The latest few.
  std::vector<double> estimates_;
  std::vector<double> rests_;  ///< How far each estimate lay beyond its last term.
};

}  // namespace etasweep
