// A comparison as text.
#pragma once

#include "archive/notes.hpp"
#include "query/comparison.hpp"

namespace etasweep::query {

/// For people: a line for each quantity, then the `worst` values and limits of each.
void write_report(Comparison& comparison, std::size_t worst, const Sink& sink);

/// The same as one JSON object.
void write_report_json(Comparison& comparison, const NoteTally& notes, std::size_t worst, const Sink& sink);

/// A row for every score, the limits with N = inf.
void write_scores_csv(Comparison& comparison, const Sink& sink);

}  // namespace etasweep::query
