#include "query/size_fit.hpp"

#include <functional>
#include <random>

#include "support/catch.hpp"

namespace etasweep::query {
namespace {

std::vector<Sample> noisy(const std::function<double(double)>& law, double error, std::mt19937_64& random) {
  std::vector<Sample> samples;
  for (const double size : {20, 50, 100, 300, 1000, 3000})
    samples.push_back({size, law(size) + error * std::normal_distribution<>()(random), error});
  return samples;
}

}  // namespace

TEST_CASE("a fit in the size gives back the law") {
  std::mt19937_64 random(1);
  const SizeFit free =
      fit_any_power(noisy([](double n) { return 3 - 2 * std::pow(n, -0.43); }, 1e-9, random));
  CHECK_THAT(free.limit, WithinAbs(3, 1e-7));
  CHECK_THAT(free.exponent, WithinAbs(0.43, 1e-6));
  CHECK_THAT(free.slope, WithinAbs(-2, 1e-5));
  const SizeFit two = fit_powers(noisy([](double n) { return 3 + 2 / n + 7 / (n * n); }, 1e-9, random), {});
  CHECK_THAT(two.limit, WithinAbs(3, 1e-8));
  CHECK_THAT(two.slope, WithinAbs(2, 1e-5));
  CHECK_THAT(two.next_slope, WithinAbs(7, 1e-3));
  CHECK(fit_power(noisy([](double n) { return std::pow(n, -0.5); }, 1e-3, random), 1).is_poor());
  CHECK(fit_any_power(noisy([](double n) { return std::log(n); }, 1e-3, random)).is_poor());
  CHECK(fit_any_power(noisy([](double) { return 1; }, 1e-3, random)).exponent_is_unsettled);
}

TEST_CASE("the error of a limit is calibrated") {
  const int kind = GENERATE(0, 1, 2);
  std::mt19937_64 random(2);
  const int trials = kind == 2 ? 500 : 2000;
  double covered = 0;
  double poor = 0;
  for (int i = 0; i < trials; ++i) {
    const auto law = [&](double n) { return 1 + std::pow(n, -2.0 / 3) + (kind == 1 ? 2 / n : 0); };
    const std::vector<Sample> samples = noisy(law, 1e-3, random);
    const SizeFit fit = kind == 0   ? fit_power(samples, 2.0 / 3)
                        : kind == 1 ? fit_powers(samples, {2.0 / 3, 1})
                                    : fit_any_power(samples);
    covered += std::abs(fit.limit - 1) < 1.96 * fit.error;
    poor += fit.is_poor();
  }
  CHECK_THAT(covered / trials, WithinAbs(0.95, 3.5 * std::sqrt(0.05 * 0.95 / trials)));
  CHECK(poor / trials < 0.03);
}

}  // namespace etasweep::query
