// Conditions, tables and the statistics of a comparison. Whole archives are tested through the program, in
// tests/cli/test_query.py and test_compare.py.
#include <numbers>
#include <random>

#include "core/error.hpp"
#include "query/comparison.hpp"
#include "query/extrapolation.hpp"
#include "query/sorting.hpp"
#include "support/catch.hpp"

namespace etasweep::query {
namespace {

using Numbers = std::vector<double>;

/// Those of 0, 1, 2, 3 and inf for which the condition holds, with -1 for NaN.
Numbers passing(std::string_view text) {
  const Condition condition = parse_condition(text, {.words = {{"fast", 0}, {"slow", 1}}});
  Numbers passed;
  for (const double value : {not_a_number, 0.0, 1.0, 2.0, 3.0, infinity}) {
    if (condition.holds(value)) passed.push_back(std::isnan(value) ? -1 : value);
  }
  return passed;
}

std::string written(void (*write)(const Table&, const Sink&), const Table& table) {
  std::string text;
  write(table, [&](std::string_view piece) { text += piece; });
  return text;
}

/// Box-Muller, since std::normal_distribution differs between standard libraries.
double normal_draw(std::mt19937_64& engine) {
  const auto uniform = [&] { return (static_cast<double>(engine() >> 11) + 0.5) * 0x1p-53; };
  const double radius = std::sqrt(-2 * std::log(uniform()));
  return radius * std::cos(2 * std::numbers::pi * uniform());
}

std::vector<Sample> exact_samples(const Numbers& sizes, Powers powers, double slope, double curvature,
                                  double error) {
  std::vector<Sample> samples;
  for (const double size : sizes) {
    samples.push_back({size,
                       7 + slope * std::pow(size, -powers.leading) + curvature * std::pow(size, -powers.next),
                       error});
  }
  return samples;
}

TEST_CASE("conditions take values, words, sets and ranges") {
  CHECK(passing("x=2") == Numbers{2});
  CHECK(passing(" x == 2e0 ") == Numbers{2});
  CHECK(passing("x!=2,3") == Numbers{-1, 0, 1, infinity});
  CHECK(passing("x=[Fast, 3, .inf]") == Numbers{0, 3, infinity});
  CHECK(passing("x=nan") == Numbers{-1});
  CHECK(passing("x=0.5..2") == Numbers{1, 2});
  CHECK(passing("x=fast:slow,3..") == Numbers{0, 1, 3, infinity});
  CHECK(passing("x>2") == Numbers{3, infinity});
  CHECK(passing("x<=1") == Numbers{0, 1});
  CHECK(passing("0<x<=2") == Numbers{1, 2});
  CHECK(passing("3 >= x > 1") == Numbers{2, 3});
  CHECK(condition_name("0 < eg_mean <= 2") == "eg_mean");
}

TEST_CASE("a malformed condition is refused") {
  for (const char* text : {"", "x", "x=", "=1", "x=>1", "x!1", "x=1,y=2", "x<1 y<2", "1<x>0", "x=2..1",
                           "x=1...2", "x<nan", "x=[]", "x=quick"}) {
    INFO(text);
    CHECK_THROWS_AS(passing(text), InputError);
  }
  CHECK_THROWS_WITH(parse_condition("x>a", {.words = {{"a", 0}}, .words_only = true}),
                    ContainsSubstring("is text"));
}

TEST_CASE("text stays text, and special numbers are spelt for each format") {
  const std::vector<std::string> labels = {"=1+1", "é, \"b\"\n"};
  const Table table = table_of({{.name = "word", .labels = &labels}, {.name = "x", .is_result = true}},
                               {{0, 0.1 + 0.2}, {1, not_a_number}, {0, -infinity}});
  CHECK(written(write_csv, table) ==
        "word,x\n'=1+1,0.30000000000000004\n\"é, \"\"b\"\"\n\",nan\n'=1+1,-inf\n");
  CHECK(written(write_json, table) == R"([
{"word": "=1+1", "x": 0.30000000000000004},
{"word": "é, \"b\"\n", "x": null},
{"word": "=1+1", "x": "-inf"}
]
)");
  CHECK(written(write_json, first_rows(table, 0)) == "[]\n");
}

TEST_CASE("an aligned table rounds results only, and loses its constant columns") {
  Table table = table_of(
      {{.name = "N"}, {.name = "eta"}, {.name = "x", .is_result = true}, {.name = "y", .is_result = true}},
      {{5, 0.123456789, 0.123456789, not_a_number}, {5, 2, 1e-20, not_a_number}});
  CHECK(drop_constant_columns(table) == std::vector<std::string>{"N = 5"});
  CHECK(written(write_aligned, table) ==
        "        eta         x\n"
        "0.123456789  0.123457\n"
        "          2     1e-20\n");
}

TEST_CASE("a table too long for memory is sorted stably, with NaN last") {
  constexpr std::size_t rows = 40'000;
  const auto key_of = [](std::size_t row) {
    return row % 7 == 0 ? not_a_number : static_cast<double>(row * 37 % 101);
  };
  const Table table{std::vector<Column>(31), [&](const RowVisitor& visit) {
                      for (std::size_t row = 0; row < rows; ++row) {
                        Numbers cells(31, static_cast<double>(row));
                        cells.back() = key_of(row);
                        visit(cells);
                      }
                    }};
  std::size_t seen = 0;
  bool in_order = true;
  std::pair<double, double> last(-infinity, 0);
  sorted_by_last_columns(table, {true}).for_each_row([&](Row row) {
    const double key = key_of(static_cast<std::size_t>(row.front()));
    const std::pair rank(std::isnan(key) ? infinity : -key, row.front());
    in_order &= row.size() == 30 && row.back() == row.front() && last < rank;
    last = rank;
    return ++seen > 0;
  });
  CHECK(in_order);
  CHECK(seen == rows);
}

TEST_CASE("each kind of finite-size shift has its power") {
  CHECK(powers_of("inverse_n", 0.3).leading == 1);
  CHECK(powers_of("spectral_edge", 1).leading == 2.0 / 3);
  CHECK(powers_of("time_scale", 0).leading == 1);
  CHECK(powers_of("time_scale", 1).leading == 1);
  CHECK(powers_of("time_scale", 0.25).leading == 0.25);
  CHECK(powers_of("time_scale", 0.75).leading == 0.25);
  CHECK(powers_of("time_scale", 0.5).next == 1);
}

TEST_CASE("extrapolation removes the shift, and its error covers the next power") {
  const Powers edge = powers_of("spectral_edge", 1);
  CHECK_THAT(extrapolate(exact_samples({50, 400}, edge, 3, 0, 1e-6), edge).value, WithinAbs(7, 1e-12));
  CHECK_THAT(extrapolate(exact_samples({50, 100, 400}, edge, 3, 5, 1e-6), edge).value, WithinAbs(7, 1e-12));
  const Limit from_two = extrapolate(exact_samples({50, 400}, edge, 3, 2, 1e-6), edge);
  CHECK(std::abs(from_two.value - 7) > 1e-3);
  CHECK(std::abs(from_two.value - 7) < from_two.error);

  // Through (1/N, y) = (1/100, y1) and (1/200, y2) the intercept is 2·y2 - y1.
  CHECK_THAT(extrapolate(exact_samples({100, 200}, {}, 0, 0, 0.1), {}).error,
             WithinRel(0.1 * std::sqrt(5.0), 1e-12));
}

TEST_CASE("the error bar of a limit is honest, also where noise hides the next power") {
  // Through N = 100, 200 and 400 the fuller fit's intercept is (y1 - 6·y2 + 8·y3)/3, and the bar no wider.
  CHECK_THAT(extrapolate(exact_samples({100, 200, 400}, {}, 3, 0, 0.3), {}).error,
             WithinRel(0.1 * std::sqrt(101.0), 1e-9));

  // An honest bar misses by over 3 errors in 0.27% of trials: 11 of 4000 on average, and more than 30 with
  // probability below 1e-6.
  const Powers edge = powers_of("spectral_edge", 1);
  std::mt19937_64 engine(1);
  for (const double curvature : {0.0, 5.0, 10.0, 20.0, 100.0}) {
    int misses = 0;
    for (int trial = 0; trial < 4000; ++trial) {
      std::vector<Sample> samples = exact_samples({50, 100, 200, 400}, edge, 3, curvature, 0.01);
      for (Sample& sample : samples) sample.value += sample.error * normal_draw(engine);
      const Limit limit = extrapolate(samples, edge);
      misses += std::abs(limit.value - 7) > 3 * limit.error;
    }
    INFO("curvature " << curvature);
    CHECK(misses <= 30);
  }
}

TEST_CASE("a z-score is judged by the number of runs and the number of scores") {
  const auto plausible = [](double z, double runs, int others) {
    Tally tally;
    tally.add(z, runs);
    for (int i = 0; i < others; ++i) tally.add(0, runs);
    return tally.is_plausible();
  };
  // The two-sided 0.1% points are 3.29 for the normal law, and 5.41 for Student's with 7 degrees of freedom.
  CHECK(plausible(3.2, infinity, 0));
  CHECK_FALSE(plausible(-3.4, infinity, 0));
  CHECK(plausible(5.2, 8, 0));
  CHECK_FALSE(plausible(5.6, 8, 0));
  CHECK(plausible(4.5, infinity, 1000));
}

}  // namespace
}  // namespace etasweep::query
