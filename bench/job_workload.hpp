// The whole of a job file as a workload, as if no archive existed.
#pragma once

#include <string>

#include "sweep/workload.hpp"

etasweep::Workload job_workload(const std::string& file);
