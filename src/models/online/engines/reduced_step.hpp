// The reduced engine's state, one run in each lane, and the vector code that advances it.
//
// A Gaussian example has M + K standard normal coordinates in the frame of coordinates.hpp. All its other
// components add up to one more direction, of length χ(N − M − K). The step is taken in those M + K + 1
// coordinates, and a rotation of the last K + 1 directions then makes `across` triangular again. Examples are
// isotropic, so that rotation changes no law: the engine is exact at every N.
#pragma once

#include "models/online/engines/students.hpp"
#include "simd/rows.hpp"

namespace etasweep::online {

/// Examples are drawn, and shown to the teacher, this many at a time. Results depend on the number.
inline constexpr std::size_t block_examples = 16;

struct ReducedState {
  ReducedState(const Runs& group, Dynamics kind);

  const Runs& runs;
  const std::size_t K;
  const std::size_t M;
  const Dynamics dynamics;
  const Activation& activation;
  const double w_step;
  const double bias_step;
  simd::Rows step;  ///< eta/N. With eta_decay or a schedule, each example sets it anew from the point's eta.

  std::uint64_t seen = 0;  ///< Examples so far.
  simd::Rows along;        ///< Row i·M + m.
  simd::Rows across;       ///< Row i·(K + 1) + k, for k ≤ i. The rows for k = i + 1 are working space.
  simd::Rows w;
  simd::Rows bias;

  // The current block. t counts its examples.
  simd::Rows inputs;          ///< Row t·(M + K) + c.
  simd::Rows rest;            ///< Row t: the squared length of the other N − M − K components.
  simd::Rows teacher_values;  ///< Row t·M + n.
  simd::Rows teacher_slopes;  ///< Likewise, for the linearised dynamics.
  simd::Rows noise;           ///< Row t, as standard normals; no rows without noise.

  // Working space for one example, with a row for each unit.
  simd::Rows fields;
  simd::Rows values;
  simd::Rows slopes;
  simd::Rows pushes;  ///< eta·δ_i/N, the factor of ξ in the step of J_i.
};

/// Fills teacher_values and teacher_slopes from the inputs, and drops the student's negligible weights.
void begin_block(ReducedState& state);

/// Learns from the next `examples` examples, which must lie in the current block.
void learn_in_block(ReducedState& state, std::size_t examples);

}  // namespace etasweep::online
