// What a strategy is asked for, and the evidence that it decides on.
#pragma once

#include <cmath>
#include <cstdint>

#include "core/parameter.hpp"

namespace etasweep::strategy {

/// The runs that a search gives to a probe at first.
inline constexpr std::uint32_t first_probe_runs = 8;

struct Tolerance {
  double amount = 0;
  bool relative = false;

  double at(double value) const { return relative ? amount * std::abs(value) : amount; }
};

/// One column at one point. A theory has no runs.
struct Reading {
  double mean = not_a_number;
  double squares = 0;  ///< The sum of squared deviations from the mean.
  double count = 0;    ///< The runs in the mean.
  std::uint32_t runs = 0;

  /// Whether these are the moments of runs that each gave 0 or 1.
  bool is_proportion() const {
    return mean >= 0 && mean <= 1 && std::abs(squares - count * mean * (1 - mean)) <= 1e-9 * count;
  }
};

enum class Aim { crossing, minimum, maximum };

struct SearchGoal {
  double from = 0;  ///< Below `to`.
  double to = 1;
  bool logarithmic = false;
  bool whole = false;  ///< Only whole numbers can be probed.
  Aim aim = Aim::crossing;
  double level = 0;  ///< Of a crossing.
  Tolerance tolerance;
  std::uint32_t scan = 13;      ///< The evenly spaced probes that come first.
  std::uint32_t most_runs = 0;  ///< Of one point; 0 if the column is a theory.
  double budget = infinity;     ///< Runs of the whole search.
  bool shared_noise = false;    ///< The probes draw the same random numbers.
};

/// The numbers of both are part of the journal format.
enum class Outcome : std::uint8_t { searching, found, outside, several, budget, undefined, failed };
enum class Remark : std::uint8_t { none, step, edge, flat, all_below, all_above, partly_undefined };

/// Where a search stands. The interval holds the answer with a probability of 95%.
struct Result {
  double value = not_a_number;
  double low = not_a_number;
  double high = not_a_number;
  Outcome outcome = Outcome::searching;
  Remark remark = Remark::none;
};

}  // namespace etasweep::strategy
