// The factor on the learning rate at each step.
#pragma once

#include "formula/schedule.hpp"

namespace etasweep::training {

using etasweep::Schedule;

}  // namespace etasweep::training
