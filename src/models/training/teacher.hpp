// The teacher's output g(h) and its Gaussian moments.
#pragma once

#include <cstdint>
#include <span>

namespace etasweep::training {

/// In the order of the choices of the parameter `teacher`.
enum class TeacherKind : std::uint8_t { tanh, linear, erf, sign, relu };

/// g(h) = kind(gain h), where erf means erf(x / sqrt 2).
struct Teacher {
  TeacherKind kind = TeacherKind::tanh;
  double gain = 1;

  /// Turns fields h into outputs g(h).
  void apply(std::span<double> fields) const;
};

/// Averages over a standard normal field h.
struct TeacherMoments {
  double H = 0;            ///< <g h>: the slope of the best linear fit.
  double unlearnable = 0;  ///< G - H^2 with G = <g^2>, to full relative accuracy even for a nearly linear g.
};

TeacherMoments moments_of(const Teacher& teacher);

}  // namespace etasweep::training
