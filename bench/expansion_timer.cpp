// Prints the CPU seconds in which the job on the standard input is read and expanded, and its number of
// points.
#include <fmt/core.h>

#include <ctime>
#include <iostream>
#include <iterator>

#include "job/job.hpp"
#include "models/registry.hpp"

int main() try {
  using namespace etasweep;
  const std::string text(std::istreambuf_iterator<char>(std::cin), {});
  const std::clock_t start = std::clock();
  const Study study = read_job_text(text, "bench.yaml", all_models());
  fmt::print("{} {}\n", static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC, study.points.size());
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
