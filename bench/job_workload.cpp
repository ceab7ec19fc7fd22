#include "job_workload.hpp"

#include "job/job.hpp"
#include "models/registry.hpp"
#include "store/planning.hpp"

etasweep::Workload job_workload(const std::string& file) {
  using namespace etasweep;
  Catalog nothing{.models = all_models()};
  Plan plan = make_plan(nothing, read_jobs({file}, all_models()).front(), {});
  Remainder remainder = find_remainder(nothing, plan);
  return {{{std::move(plan), std::move(remainder)}}, all_models()};
}
