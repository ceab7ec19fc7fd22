// One point of a model, computed without a job file or a sweep.
#pragma once

#include <map>
#include <string>

#include "models/study.hpp"

namespace etasweep::testing {

/// Parameter values as a job file spells them: {{"alpha", "1.5"}, {"teacher", "sign"}}.
using Settings = std::map<std::string, std::string>;

Point make_point(const Model& model, const Settings& settings);
Point make_point(const std::vector<Parameter>& schema, const Settings& settings);

class PointStudy {
 public:
  PointStudy(const Model& model, std::string measure, const Settings& settings,
             std::vector<double> times = {});

  StudyHeader header;  ///< Tests set the seed, keep, paired and network here.
  Point point;

  Request request(Engine engine = Engine::none) const { return {header, point, engine}; }
  Values theory() const;

  /// A row for each of runs [first_run, first_run + count). With `reload`, every simulation is saved and
  /// restored into a new one after each slice.
  Values runs(Engine engine, std::uint32_t count, std::uint32_t first_run = 0, bool reload = false) const;
};

}  // namespace etasweep::testing
