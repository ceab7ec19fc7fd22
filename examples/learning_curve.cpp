// The generalisation error of batch descent, which falls and then rises as the student overfits: the exact
// theory beside an ensemble of 256 networks with 500 inputs.
#include <cstdio>
#include <etasweep/etasweep.hpp>
#include <exception>

int main() try {
  const etasweep::Setup setup{
      .model = "batch",
      .measure = "curve",
      .params = {{"alpha", 1.5}, {"eta", 0.2}, {"N", 500}, {"teacher", "sign"}},
      .times = {1, 3, 10, 30, 100, 300},
      .seed = 1,
  };
  const etasweep::Results theory = etasweep::theory(setup);
  const etasweep::Results runs = etasweep::ensemble(setup, 256);

  std::printf("t,eg_theory,eg_mean,eg_sem\n");
  const std::vector<double>& times = theory.at("t").values;
  for (std::size_t i = 0; i < times.size(); ++i) {
    std::printf("%g,%.17g,%.17g,%.17g\n", times[i], theory.at("eg_theory").values[i],
                runs.at("eg_mean").values[i], runs.at("eg_sem").values[i]);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
