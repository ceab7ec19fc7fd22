// One run of one measure.
#pragma once

#include <memory>

#include "models/batch/engines/draws.hpp"
#include "models/training/run.hpp"

namespace etasweep::batch {

using training::Run;

/// The request and the setup outlive the run.
struct RunAddress {
  const Request& request;
  const RunSetup& setup;
  std::uint32_t run;
};

std::unique_ptr<Run> make_curve_run(const RunAddress& address);
std::unique_ptr<Run> make_stopping_run(const RunAddress& address);

/// For stability and critical, which need only the ends of the spectrum.
std::unique_ptr<Run> make_spectrum_run(const RunAddress& address);

/// The rows of its bidiagonal matrix that the reduced engine draws for those two.
double rows_that_matter(MeasureKind measure, double N, double P);

/// Whether the direct engine finds the top eigenvalue by iteration, in place of a factorisation.
bool uses_lanczos(MeasureKind measure, double N, double P);

/// The steps that cost about as much as the singular values. Later times come from those.
double stepping_limit(Engine engine, double N, double P);

}  // namespace etasweep::batch
