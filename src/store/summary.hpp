// How far a sweep has come, from its archive and its journals.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "store/load.hpp"

namespace etasweep {

struct Failure {
  std::string point;
  std::string message;
};

struct SearchSummary {
  std::string point;  ///< The parameters in which it differs from the others.
  Finding finding;
};

struct StudySummary {
  std::string name;
  std::string model;
  std::string measure;
  std::uint64_t points = 0;
  std::uint64_t points_done = 0;
  std::uint64_t points_failed = 0;
  std::uint64_t runs_wanted = 0;
  std::uint64_t runs_done = 0;  ///< Those of unfinished points too.
  std::uint64_t theories_done = 0;
  std::vector<Failure> failures;  ///< The first few.

  Quest quest;
  std::vector<SearchSummary> searches;
  bool awaits_points = false;

  bool complete() const { return points_done == points && !awaits_points; }
};

std::vector<StudySummary> summarise(const Catalog& catalog);

bool all_complete(const std::vector<StudySummary>& studies);

/// Those of the sorted names of saved states whose runs are finished, or belong to no point of the catalog.
std::vector<std::string> needless_states(const Catalog& catalog, std::vector<std::string> names);

/// A text that changes whenever work is stored, be it only the state of a long run, and at no other time.
std::string progress_mark(const std::vector<StudySummary>& studies, const ArchivePaths& paths);

}  // namespace etasweep
