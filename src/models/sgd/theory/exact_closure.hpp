// The mean errors on a file, from the whole covariance matrix of weights and velocities.
#pragma once

#include "models/sgd/eigenbasis.hpp"

namespace etasweep::sgd {

/// At each of the study's times. eg is NaN without test data.
std::vector<training::Errors> exact_closure_curve(const Request& request, const Setup& setup, StopToken stop);

}  // namespace etasweep::sgd
