#include "job_workload.hpp"

#include "job/job.hpp"
#include "models/registry.hpp"
#include "store/planning.hpp"

etasweep::Workload job_workload(const std::string& file) {
  using namespace etasweep;
  Catalog nothing{.models = all_models()};
  const Study study = read_jobs({file}, all_models()).front();
  return {{take_up(nothing, make_plan(nothing, study, {}), study)}, all_models()};
}
