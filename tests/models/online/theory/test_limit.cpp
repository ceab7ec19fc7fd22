// The theory is the limit of the direct engine as N grows. Each comparison has a false-alarm rate of 10⁻⁶.
#include "models/online/engines/ensembles.hpp"

namespace etasweep::testing {
namespace {

std::vector<Settings> extensions() {
  return {
      {{"activation", "relu"}},
      {{"activation", "relu"}, {"eta_w", "0.3"}, {"eta_bias", "0.4"}, {"phi", "0.5"}, {"noise", "0.3"}},
      {{"activation", "linear"}, {"eta_w", "0.2"}, {"teacher_activation", "relu"}},
      {{"activation", "tanh"}, {"eta_w", "0.3"}},
      {{"activation", "erf"}, {"teacher_activation", "relu"}, {"eta_bias", "0.5"}},
      {{"activation", "relu"}, {"teacher_activation", "tanh"}, {"M", "1"}},
      {{"eta", "2"}, {"eta_decay", "1"}, {"noise", "0.5"}},
      {{"activation", "if(x > 0, x, exp(x) - 1)"}, {"teacher_activation", "sign"}, {"eta", "0.3"}},
      {{"schedule", "if(alpha < 1, 2, 1/2 + sin(3*alpha)/2)"}},
      {{"scaling", "fast"}, {"eta_w", "0.6"}, {"eta", "1"}},
      {{"scaling", "fast"}, {"eta_w", "0.1"}, {"activation", "relu"}},
      {{"scaling", "fast"}, {"eta_w", "0.3"}, {"K", "4"}, {"R0", "0.6"}, {"eta", "0.3"}},
      {{"scaling", "fast"}, {"eta_bias", "0.3"}, {"phi", "0.5"}, {"R0", "0.8"}, {"closure", "gaussian"}},
      {{"scaling", "fast"}, {"eta_bias", "1.5"}, {"phi", "0.5"}, {"K", "1"}, {"M", "2"}},
      {{"scaling", "fast"}, {"eta_w", "0.2"}, {"eta_bias", "0.2"}, {"K", "1"}, {"phi", "0.3"}, {"R0", "0.8"}},
      {{"scaling", "0.5"}, {"eta_w", "1"}},
      {{"scaling", "0.5"}, {"eta_w", "1"}, {"eta_bias", "1"}, {"phi", "0.5"}, {"R0", "0.8"}},
  };
}

void check_limit(const Settings& changes, int N, std::uint32_t runs) {
  INFO(described(changes));
  const auto at_size = [&](int size) {
    return online_study("curve", {{"N", std::to_string(size)}, {"K", "2"}, {"eta", "0.6"}, {"R0", "0.4"}},
                        changes, {2});
  };
  Values theory = at_size(N).theory();
  Values small = at_size(N).runs(Engine::direct, 2 * runs);
  Values large = at_size(4 * N).runs(Engine::direct, runs);
  const double exponent = at_size(N).point["scaling"] == 0.5 ? 0.5 : 1;
  for (const char* name : {"eg", "R", "Q"}) {
    CAPTURE(name);
    const Estimate limit =
        extrapolated(mean_of(sample_of(small, name)), mean_of(sample_of(large, name)), exponent);
    check_agreement(limit, {theory.of(name)[0]});
  }
}

TEST_CASE("the direct engine approaches the theory of each extension") {
  for (const Settings& changes : extensions()) check_limit(changes, 100, 120);
}

TEST_CASE("the direct engine approaches the theory of each extension closely", "[.slow]") {
  for (const Settings& changes : extensions()) check_limit(changes, 300, 500);
}

}  // namespace
}  // namespace etasweep::testing
