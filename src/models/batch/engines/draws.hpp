// What the runs of one point share, and the random numbers that both engines draw alike.
#pragma once

#include <span>

#include "models/batch/setup.hpp"
#include "random/streams.hpp"

namespace etasweep::batch {

struct RunSetup : Setup {
  explicit RunSetup(const Request& request);

  std::size_t inputs;    ///< N
  std::size_t examples;  ///< P
  Hash128 key;
  TeacherMoments moments;          ///< To read eg off a student; they play no part in its training.
  std::vector<double> deviations;  ///< The square roots of the eigenvalues of C; empty if C = 1.
};

/// Turns teacher fields into training labels.
void make_labels(const RunSetup& setup, RunStream& noise, std::span<double> fields);

/// Element i is chi-squared with `degrees` - i degrees of freedom, and 0 where that is not positive.
void falling_chi_squares(RunStream& stream, double degrees, std::span<double> out);

}  // namespace etasweep::batch
