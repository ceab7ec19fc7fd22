// Each statistical check here raises a false alarm with probability 10⁻⁶ or less.
#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <numbers>
#include <set>

#include "random/draws.hpp"
#include "random/rejection.hpp"
#include "random/streams.hpp"
#include "support/simd_targets.hpp"

namespace etasweep {
namespace {

using Array = std::vector<double>;

constexpr Hash128 key{1, 2};
constexpr double normal_bound = 4.9;

double normal_cdf(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }

double chi_square_cdf(int degrees, double x) {
  double cdf = degrees % 2 == 0 ? 1 : std::erf(std::sqrt(x / 2));
  for (int k = degrees % 2; k < degrees; k += 2) {
    cdf -= std::exp(k / 2.0 * std::log(x / 2) - x / 2 - std::lgamma(k / 2.0 + 1));
  }
  return cdf;
}

/// Equal bins over [from, to], of which the first and last reach to infinity.
class Histogram {
 public:
  Histogram(double from, double to, int bins) : from_(from), step_((to - from) / bins), counts_(bins) {}

  void add(std::span<const double> values) {
    double* const counts = counts_.data();
    const auto last = static_cast<double>(counts_.size() - 1);
    for (const double *value = values.data(), *end = value + values.size(); value != end; ++value) {
      const double bin = (*value - from_) / step_;
      ++counts[static_cast<int>(bin < 0 ? 0 : bin > last ? last : bin)];
    }
    total_ += static_cast<double>(values.size());
  }

  /// Pearson's χ² against `cdf`, as a standard normal by Wilson and Hilferty's cube root.
  double misfit(const std::function<double(double)>& cdf) const {
    double sum = 0;
    double below = 0;
    for (std::size_t bin = 0; bin < counts_.size(); ++bin) {
      const double up_to = bin + 1 == counts_.size() ? 1 : cdf(from_ + (bin + 1) * step_);
      const double expected = total_ * (up_to - below);
      sum += (counts_[bin] - expected) * (counts_[bin] - expected) / expected;
      below = up_to;
    }
    const auto degrees = static_cast<double>(counts_.size() - 1);
    return (std::cbrt(sum / degrees) - 1 + 2 / (9 * degrees)) / std::sqrt(2 / (9 * degrees));
  }

 private:
  double from_;
  double step_;
  Array counts_;
  double total_ = 0;
};

Histogram normal_histogram(int blocks, double reach) {
  RunStream stream(key, 0, Purpose::inputs);
  Histogram histogram(-reach, reach, 184);
  Array block(10001);
  for (int i = 0; i < blocks; ++i) {
    stream.normals(block);
    histogram.add(block);
  }
  return histogram;
}

/// Every kind of draw, for one run of a group.
Array draws_of_run(std::uint32_t run, std::uint32_t first_run, std::uint32_t count) {
  LaneStreams streams(key, first_run, count, Purpose::inputs);
  simd::Rows rows(1500, count);
  streams.chi_squares(rows.span(0, 300), 2);
  streams.normals(rows.span(300, 1001));
  streams.chi_squares(rows.span(1301, 99), 90, -1);
  streams.uniforms(rows.span(1400, 100));
  Array drawn(rows.rows());
  for (std::size_t row = 0; row < rows.rows(); ++row) drawn[row] = rows[row][run - first_run];
  return drawn;
}

TEST_CASE("the generator gives the words of NumPy's SFC64 on every target") {
  for (const std::string& target : simd_targets()) {
    const testing::OnTarget switched(target);
    GeneratorRows state(4, 4);
    const std::uint64_t seed[] = {0x0123456789abcdef, 0xfedcba9876543210, 0x9e3779b97f4a7c15, 1};
    for (std::size_t i = 0; i < 4; ++i) state[i][3] = seed[i];
    simd::Rows words(1000, 4);
    draws::words(state, words.span());
    CHECK(std::bit_cast<std::uint64_t>(words[1][3]) == 0x8eb6a8949ef95555);
    CHECK(std::bit_cast<std::uint64_t>(words[2][3]) == 0x155c584a4bc162ba);
    CHECK(std::bit_cast<std::uint64_t>(words[3][3]) == 0xe697ae9be7611c5a);
    CHECK(std::bit_cast<std::uint64_t>(words[999][3]) == 0x53b98f76e9bf67f8);
  }
}

TEST_CASE("a rejection takes its own lane's next word, and no other lane's") {
  GeneratorRows state(4, 2);
  for (std::size_t i = 0; i < 4; ++i) state[i][0] = state[i][1] = 0x9e3779b97f4a7c15 * (i + 1);
  // The top layer has no inner part, and just off x = 0 its first uniform is all but sure to be accepted.
  CHECK(draws::settle_normal(state, 0, 0xFFC8000000000001) == 0x1p-51 * draws::ziggurat.edge[1023]);
  simd::Rows words(5, 2);
  draws::words(state, words.span());
  for (std::size_t row = 0; row < 4; ++row)
    CHECK(testing::same_bits({words[row], 1}, {words[row + 1] + 1, 1}));
}

TEST_CASE("the ziggurat's top layer has the area of the others") {
  const auto area = [](std::size_t i) {
    return draws::ziggurat.edge[i] * (draws::ziggurat.height[i + 1] - draws::ziggurat.height[i]);
  };
  CHECK_THAT(area(draws::Ziggurat::layers - 1), WithinRel(area(0), 1e-10));
}

TEST_CASE("normal draws have the normal law, tails included") {
  const Histogram histogram = normal_histogram(4000, 4.6);
  CHECK(histogram.misfit(normal_cdf) < normal_bound);
  CHECK(histogram.misfit([](double x) { return normal_cdf(x / 1.002); }) > normal_bound);
}

TEST_CASE("two billion normal draws have the normal law", "[.slow]") {
  CHECK(normal_histogram(200000, 5.3).misfit(normal_cdf) < normal_bound);
}

TEST_CASE("chi-square draws have their law at few and many degrees of freedom") {
  const int degrees = GENERATE(1, 2, 3, 4, 7, 30, 300);
  CAPTURE(degrees);
  LaneStreams streams(key, 0, 16, Purpose::input_lengths);
  simd::Rows rows(100000, 16);
  streams.chi_squares(rows.span(), degrees);
  const double deviation = std::sqrt(2.0 * degrees);
  Histogram histogram(std::max(0.0, degrees - 2.5 * deviation), degrees + 4 * deviation, 60);
  histogram.add(rows.span());
  CHECK(histogram.misfit([=](double x) { return chi_square_cdf(degrees, x); }) < normal_bound);
  CHECK(histogram.misfit([=](double x) { return chi_square_cdf(degrees + 1, x); }) > normal_bound);
}

TEST_CASE("chi-square draws are normal at 10^15 degrees of freedom") {
  LaneStreams streams(key, 0, 16, Purpose::input_lengths);
  simd::Rows rows(20000, 16);
  streams.chi_squares(rows.span(), 1e15);
  for (double& value : rows.span()) value = (value - 1e15) / std::sqrt(2e15);
  Histogram histogram(-3.5, 3.5, 50);
  histogram.add(rows.span());
  CHECK(histogram.misfit(normal_cdf) < normal_bound);
}

TEST_CASE("the degrees of freedom may fall from row to row, down to none") {
  constexpr std::uint32_t count = 8192;
  simd::Rows rows(6, count);
  LaneStreams(key, 0, count, Purpose::inputs).chi_squares(rows.span(), 4, -1);
  for (int row = 0; row < 6; ++row) {
    const double degrees = std::max(0, 4 - row);
    double sum = 0;
    for (const double value : rows.span(row, 1)) sum += value;
    CHECK_THAT(sum / count, WithinAbs(degrees, normal_bound * std::sqrt(2 * degrees / count)));
  }
}

TEST_CASE("uniform draws fill the open unit interval") {
  Array values(500001);
  RunStream(key, 0, Purpose::start).uniforms(values);
  CHECK(*std::min_element(values.begin(), values.end()) > 0);
  CHECK(*std::max_element(values.begin(), values.end()) < 1);
  Histogram histogram(0, 1, 100);
  histogram.add(values);
  CHECK(histogram.misfit([](double x) { return x; }) < normal_bound);
}

TEST_CASE("signs and normals are uncorrelated within and between substreams") {
  Array values(200003);
  RunStream stream(key, 0, Purpose::inputs);
  const bool binary = GENERATE(false, true);
  binary ? stream.signs(values) : stream.normals(values);
  if (binary) CHECK(std::set(values.begin(), values.end()) == std::set{-1.0, 1.0});
  for (const std::size_t lag : {1, 4, 8, 64, 512}) {
    double sum = 0;
    for (std::size_t i = lag; i < values.size(); ++i) sum += values[i] * values[i - lag];
    CHECK(std::abs(sum) < normal_bound * std::sqrt(values.size()));
  }
}

TEST_CASE("a run's numbers do not depend on its lane, its group or the target") {
  const Array alone = draws_of_run(21, 21, 1);
  CHECK(testing::same_bits(draws_of_run(21, 0, 32), alone));
  CHECK(testing::same_bits(draws_of_run(21, 19, 5), alone));
  testing::check_same_on_all_targets([] { return draws_of_run(21, 16, 16); });
  testing::check_same_on_all_targets([] {
    RunStream stream(key, 3, Purpose::inputs);
    Array values(6000);
    values[0] = stream.chi_square(2);
    stream.normals({&values[1], 4999});
    stream.signs({&values[5000], 999});
    stream.uniforms({&values[5999], 1});
    return values;
  });
}

TEST_CASE("every part of the address gives another stream") {
  Array firsts;
  for (RunStream stream : {RunStream(key, 0, Purpose::inputs), RunStream(key, 1, Purpose::inputs),
                           RunStream(key, 0, Purpose::noise), RunStream({0, 2}, 0, Purpose::inputs),
                           RunStream({1, 0}, 0, Purpose::inputs)}) {
    Array row(RunStream::substreams);
    stream.uniforms(row);
    firsts.insert(firsts.end(), row.begin(), row.end());
  }
  Array row(8);
  LaneStreams(key, 0, 8, Purpose::inputs).uniforms(row);
  firsts.insert(firsts.end(), row.begin(), row.end());
  CHECK(std::set(firsts.begin(), firsts.end()).size() == firsts.size());
}

TEST_CASE("a saved stream goes on where it stopped") {
  RunStream stream(key, 0, Purpose::inputs);
  Array expected(100);
  stream.normals(expected);
  const std::string saved = to_bytes(stream);
  stream.normals(expected);

  RunStream restored({}, 9, Purpose::noise);
  Transfer::reading(saved)(restored);
  Array drawn(100);
  restored.normals(drawn);
  CHECK(drawn == expected);
}

}  // namespace
}  // namespace etasweep
