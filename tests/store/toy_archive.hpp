// Sweeps of the toy model through the real store and HDF5.
#pragma once

#include <functional>
#include <limits>
#include <map>

#include "store/store.hpp"
#include "store/summary.hpp"
#include "support/scratch_folder.hpp"
#include "support/toy_model.hpp"

namespace etasweep::testing {

struct ToyInvocation {
  StoreOptions options;
  int bundles = std::numeric_limits<int>::max();  ///< After this many, it stops.
  bool publishes = true;                          ///< If not, it ends as a killed process would.
  std::function<void(PublishStep)> after_step = [](PublishStep) {};
};

class ToyArchive {
 public:
  explicit ToyArchive(const ToyModel& model) : model_(model) {}

  void run(const Study& study, const ToyInvocation& invocation = {}) const;
  void merge(const std::vector<const ToyArchive*>& inputs) const;

  ArchivePaths paths() const { return ArchivePaths(folder_ / "toy.h5"); }
  StudySummary summary() const { return summarise(load_catalog(paths(), {&model_})).at(0); }
  std::vector<double> numbers(const std::string& dataset) const;

  /// A hash of each of the study's datasets but `invocation`, by name.
  std::map<std::string, std::uint64_t> contents() const;

 private:
  const ToyModel& model_;
  ScratchFolder folder_;
};

/// The contents after one unbroken run.
std::map<std::string, std::uint64_t> fresh_contents(const ToyModel& model, const Study& study);

}  // namespace etasweep::testing
