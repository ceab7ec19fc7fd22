// What the runs of one point share.
#pragma once

#include "models/mlp/cost.hpp"
#include "models/mlp/engine/network.hpp"
#include "models/training/run.hpp"

namespace etasweep::mlp {

struct RunSetup : Setup {
  explicit RunSetup(const Request& asked);

  const Request& request;
  Hash128 key;
  Network network;
  Work work;
  std::size_t pass_rows;

  // A file's examples, or the law of Gaussian ones.
  std::shared_ptr<const training::DataSet> data;
  std::shared_ptr<const training::DataSet> test;
  std::optional<training::Population> population;
  training::Teacher teacher;
};

std::unique_ptr<training::Run> make_curve_run(const RunSetup& setup, std::uint32_t run);
std::unique_ptr<training::Run> make_critical_run(const RunSetup& setup, std::uint32_t run);

}  // namespace etasweep::mlp
