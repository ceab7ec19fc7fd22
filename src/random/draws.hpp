// The vector code behind random/streams.hpp. Each function fills whole rows of the state's width, and a
// lane's values come from that lane's generator alone.
#pragma once

#include "random/streams.hpp"

namespace etasweep::draws {

/// The generator's own output, as the bits of each double.
void words(GeneratorRows& state, std::span<double> out);

void uniforms(GeneratorRows& state, std::span<double> out);
void signs(GeneratorRows& state, std::span<double> out);
void normals(GeneratorRows& state, std::span<double> out);
void chi_squares(GeneratorRows& state, std::span<double> out, double degrees, double step);

}  // namespace etasweep::draws
