// Random numbers, addressed by (key, run, purpose). They depend on that address and on the sequence of
// calls, and not on the SIMD target, the lane, or the other runs of a group.
//
// Rejected draws are made good after the others, so two calls for one row each may give other numbers than
// one call for two rows: an engine draws in blocks of a fixed size.
#pragma once

#include <cstdint>
#include <span>

#include "core/hash.hpp"
#include "random/purpose.hpp"
#include "simd/rows.hpp"

namespace etasweep {

/// The four words of an SFC64 generator (Doty-Humphrey; also one of NumPy's) in each lane.
using GeneratorRows = simd::BasicRows<std::uint64_t>;

/// A stream for each of runs [first_run, first_run + count), one run in each lane. Every `out` is whole rows
/// of width() values, as from `simd::Rows(rows, count).span()`; lane i of each row belongs to the i-th run.
class LaneStreams {
 public:
  LaneStreams(const Hash128& key, std::uint32_t first_run, std::uint32_t count, Purpose purpose);

  std::size_t width() const { return state_.width(); }

  void normals(std::span<double> out);

  /// In the open interval (0, 1).
  void uniforms(std::span<double> out);

  /// Row r is χ² with `degrees` + r·`step` degrees of freedom: a whole number, and 0 is drawn where it is
  /// not positive. The square root is a χ draw.
  void chi_squares(std::span<double> out, double degrees, double step = 0);

  void transfer(Transfer& io) { io(state_); }

 private:
  GeneratorRows state_;
};

/// One run's stream, for filling long arrays. Consecutive values come from `substreams` generators in turn,
/// on every target. `out` may have any length.
class RunStream {
 public:
  static constexpr std::size_t substreams = 8;

  RunStream(const Hash128& key, std::uint32_t run, Purpose purpose);

  void normals(std::span<double> out);

  /// In the open interval (0, 1).
  void uniforms(std::span<double> out);

  /// +1 or −1.
  void signs(std::span<double> out);

  /// One χ² draw, as in LaneStreams.
  double chi_square(double degrees);

  /// Many such draws. `out` is a multiple of `substreams` long.
  void chi_squares(std::span<double> out, double degrees);

  void transfer(Transfer& io) { io(state_); }

 private:
  GeneratorRows state_;
};

}  // namespace etasweep
