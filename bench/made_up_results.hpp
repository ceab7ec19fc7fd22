#pragma once

#include <string>

#include "sweep/task.hpp"

/// The frames that a worker might return for a task of batch stability, drawn without computing a run: the
/// critical rate is the theory's, with a logistic scatter of 3%.
std::string made_up_results(const etasweep::StudyHeader& study, const etasweep::Task& task,
                            const etasweep::TaskProgress& done);
