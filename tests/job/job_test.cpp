// Grids, cases, settings and the identity of points. The forms of files and the wording of refusals are
// tested through the program, in tests/cli/test_job_input.py.
#include "job/job.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "core/rounding.hpp"
#include "core/text.hpp"
#include "models/registry.hpp"
#include "support/catch.hpp"

namespace etasweep {
namespace {

using Numbers = std::vector<double>;
using Words = std::vector<std::string>;

Study job_from(const std::string& text, const std::string& source, const Words& settings = {}) {
  return read_job_text(text, source, all_models(), settings);
}

Study stability_job(const std::string& rest, const Words& settings = {}) {
  return job_from("model: batch\nmeasure: stability\n" + rest, "job.yaml", settings);
}

Numbers levels_of(const Study& study, std::string_view name) {
  return study.points.levels(find_parameter(study.header.schema(), name));
}

Numbers sizes_from(const std::string& axis) {
  return levels_of(stability_job("params: {alpha: 1, eta: 1, N: " + axis + "}"), "N");
}

/// `phi` may be any finite number.
Numbers reals_from(const std::string& axis) {
  return levels_of(job_from("model: online\nmeasure: critical\nparams: {phi: " + axis + "}", "job.yaml"),
                   "phi");
}

/// The runs of each point, by its identity.
std::map<std::string, std::uint32_t> ensembles_of(const Study& study) {
  std::map<std::string, std::uint32_t> runs;
  for (std::size_t row = 0; row < study.points.size(); ++row)
    runs[study.request(row).point.identity()] = study.runs[row];
  return runs;
}

void check_same_study(const Study& a, const Study& b) {
  CHECK(a.header.name == b.header.name);
  CHECK(a.header.seed == b.header.seed);
  CHECK(a.header.keep == b.header.keep);
  CHECK(a.header.paired == b.header.paired);
  CHECK(a.header.times == b.header.times);
  CHECK((a.header.network == b.header.network));
  CHECK((a.engines == b.engines));
  CHECK((ensembles_of(a) == ensembles_of(b)));
}

/// The engine's sequence is fixed by the standard, unlike that of the distributions.
class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}
  long between(long low, long high) { return low + static_cast<long>(engine_() % (high - low + 1)); }
  const std::string& among(const Words& words) { return words[engine_() % words.size()]; }

 private:
  std::mt19937_64 engine_;
};

TEST_CASE("ranges include both ends and hold round numbers") {
  CHECK(reals_from("{from: 0.1, to: 0.3, step: 0.1}") == Numbers{0.1, 0.2, 0.3});
  CHECK(reals_from("{from: 0.3, to: -0.1, step: -0.1}") == Numbers{-0.1, 0, 0.1, 0.2, 0.3});
  CHECK(reals_from("{from: 0, to: 1, step: 0.3}") == Numbers{0, 0.3, 0.6, 0.9});
  CHECK(reals_from("{from: 0, to: 1, count: 4}") == Numbers{0, 0.333333333333, 0.666666666667, 1});
  CHECK(reals_from("{from: 1e-3, to: 10, count: 5, spacing: log}") == Numbers{0.001, 0.01, 0.1, 1, 10});
  CHECK(reals_from("{from: 2, to: 2, count: 1}") == Numbers{2});
  CHECK(reals_from("[5, {from: 1, to: 2, count: 2}, 2.0, -0.0, 0]") == Numbers{0, 1, 2, 5});
}

TEST_CASE("a list sheds a script's noise, but keeps what is meant") {
  CHECK(reals_from("[0.30000000000000004, {from: 0.1, to: 0.3, step: 0.1}]") == Numbers{0.1, 0.2, 0.3});
  CHECK(reals_from("[-0.1, 5.551115123125783e-17, 0.1]") == Numbers{-0.1, 0, 0.1});
  CHECK(reals_from("[0.2, 0.1, -2.77556e-17]") == Numbers{0, 0.1, 0.2});
  CHECK(reals_from("[-5, -1.0658141036401503e-13, 0.009999999999893205]") == Numbers{-5, 0, 0.01});
  CHECK(reals_from("[1e-20, 1, 1.00000000001, 100]") == Numbers{1e-20, 1, 1.00000000001, 100});
  CHECK(reals_from("[3.1622776601683794e-15, 1e-14, 1]") == Numbers{3.16227766017e-15, 1e-14, 1});
  CHECK(sizes_from("[31.99999999999999, 64.00000000000001]") == Numbers{32, 64});
  CHECK(reals_from("1234567890123") == Numbers{1234567890123});
  CHECK(sizes_from("{from: 1, to: 3, count: 3.0000000000000004}") == Numbers{1, 2, 3});
  CHECK(stability_job("runs: 7.999999999999999\nparams: {alpha: 1, eta: 1, N: 9}").runs.front() == 8);
}

TEST_CASE("property: a list that a script has computed is the range that it stands for") {
  Dice dice(5);
  for (int trial = 0; trial < 100; ++trial) {
    const double from = static_cast<double>(dice.between(-50, 50)) / 10;
    const double step = static_cast<double>(dice.between(1, 99)) / 100;
    const long count = dice.between(3, 60);
    Words summed;
    for (double value = from; std::ssize(summed) < count; value += step)
      summed.push_back(format_number(value));
    INFO(join(summed, ", "));
    REQUIRE(reals_from("[" + join(summed, ", ") + "]") ==
            reals_from(fmt::format("{{from: {}, to: {}, count: {}}}", from,
                                   rounded(from + step * (count - 1), from), count)));
  }
}

TEST_CASE("property: a rounded value is that of its twelve digits as text") {
  Dice dice(6);
  for (int trial = 0; trial < 20'000; ++trial) {
    const double digits =
        static_cast<double>(dice.between(-9'999'999, 9'999'999)) / (trial % 2 == 0 ? 7 : 1 << 20);
    const double value = digits * std::pow(10.0, static_cast<double>(dice.between(-25, 15)));
    REQUIRE(rounded(value) == parse_number(fmt::format("{:.11e}", value)));
  }
}

TEST_CASE("whole numbers are rounded in ranges, and have many spellings") {
  CHECK(sizes_from("{from: 1, to: 10, count: 10, spacing: log}") == Numbers{1, 2, 3, 4, 5, 6, 8, 10});
  CHECK(sizes_from("[1e4, 10000, 10000.0, '10000', 10_000, +1.0E+4]") == Numbers{10000});
  CHECK(sizes_from("010") == Numbers{10});
  CHECK(sizes_from("[10,20,50]") == Numbers{10, 20, 50});
}

TEST_CASE("property: a decimal range is exactly the decimals that one would type") {
  Dice dice(1);
  for (int trial = 0; trial < 300; ++trial) {
    const long first = dice.between(-3000, 3000);
    const long step = dice.between(1, 300) * (trial % 2 == 0 ? 1 : -1);
    const long count = dice.between(2, 60);
    const long exponent = dice.between(-9, 2);
    const auto decimal = [&](long units) { return fmt::format("{}e{}", units, exponent); };
    Numbers typed;
    for (long i = 0; i < count; ++i) typed.push_back(parse_number(decimal(first + i * step)).value());
    std::sort(typed.begin(), typed.end());

    const std::string ends =
        fmt::format("from: {}, to: {}", decimal(first), decimal(first + (count - 1) * step));
    INFO(ends << ", count " << count);
    REQUIRE(reals_from(fmt::format("{{{}, step: {}}}", ends, decimal(step))) == typed);
    REQUIRE(reals_from(fmt::format("{{{}, count: {}}}", ends, count)) == typed);
  }
}

TEST_CASE("property: a log range has its ends, its count and one ratio") {
  Dice dice(2);
  for (int trial = 0; trial < 200; ++trial) {
    const std::string from = fmt::format("{}e{}", dice.between(1, 999), dice.between(-12, -3));
    const std::string to = fmt::format("{}e{}", dice.between(1, 999), dice.between(0, 9));
    const auto count = static_cast<std::size_t>(dice.between(3, 40));
    const Numbers values =
        reals_from(fmt::format("{{from: {}, to: {}, count: {}, spacing: log}}", from, to, count));
    REQUIRE(values.size() == count);
    REQUIRE(values.front() == parse_number(from).value());
    REQUIRE(values.back() == parse_number(to).value());
    // Each of the four values is rounded by at most 5e-12 of itself.
    REQUIRE_THAT(values[count - 1] / values[count - 2], WithinRel(values[1] / values[0], 2e-11));
  }
}

TEST_CASE("property: cases give the sorted union of their products, each point with its largest ensemble") {
  Dice dice(3);
  const auto some_values = [&] {
    Words values(dice.between(1, 3));
    for (std::string& value : values) value = std::to_string(dice.between(1, 4));
    return values;
  };
  for (int trial = 0; trial < 100; ++trial) {
    const Words names = {"alpha", "eta", "N"};
    const std::vector<Words> shared = {some_values(), some_values(), some_values()};
    std::string text = "params:\n";
    for (std::size_t i = 0; i < 3; ++i) text += fmt::format("  {}: [{}]\n", names[i], join(shared[i], ", "));
    text += "cases:\n";

    std::map<std::string, std::uint32_t> expected;
    for (long cases = dice.between(1, 4); cases > 0; --cases) {
      const auto runs = static_cast<std::uint32_t>(dice.between(0, 5));
      text += fmt::format("- runs: {}\n", runs);
      std::vector<Words> axes = shared;
      for (std::size_t i = 0; i < 3; ++i) {
        if (dice.between(0, 1) == 0) continue;
        axes[i] = some_values();
        text += fmt::format("  {}: [{}]\n", names[i], join(axes[i], ", "));
      }
      for (const std::string& alpha : axes[0]) {
        for (const std::string& eta : axes[1]) {
          for (const std::string& size : axes[2]) {
            std::uint32_t& most = expected[fmt::format("alpha={} eta={} N={}", alpha, eta, size)];
            most = std::max(most, runs);
          }
        }
      }
    }
    INFO(text);
    const Study study = stability_job(text);
    REQUIRE((ensembles_of(study) == expected));
    for (std::size_t row = 1; row < study.points.size(); ++row)
      REQUIRE(study.points.compare(row - 1, study.points, row) < 0);
    check_same_study(study, job_from(study.resolved_job, "elsewhere.yaml"));
  }
}

TEST_CASE("property: identity and random streams depend on the values, and not on their spelling") {
  Dice dice(4);
  // Each inner list spells one value; an empty spelling leaves the key out.
  const std::map<std::string, std::vector<Words>> spellings = {
      {"eta", {{"0.5", "5e-1", "'0.50'", "[0.5, .5]"}, {"1", "1.0", "{from: 1, to: 1, count: 1}"}}},
      {"scaling", {{"", "slow", "1", "Slow"}, {"fast", "0", "-0.0"}, {"0.5"}}},
      {"K", {{"2", "2.0"}}},
      {"M", {{"", "2"}, {"3", "3e0"}}},
      {"R0", {{"", "random"}, {"0", "0.0"}}},
      {"noise", {{"", "0"}, {"0.1"}}},
  };
  std::map<std::string, std::pair<std::string, std::string>> seen;
  for (int trial = 0; trial < 400; ++trial) {
    Words entries = {"N: 100", "alpha: 1"};
    std::string values;
    for (const auto& [name, options] : spellings) {
      const long option = dice.between(0, static_cast<long>(options.size()) - 1);
      values += std::to_string(option);
      const std::string& spelling = dice.among(options[option]);
      const long place = dice.between(0, static_cast<long>(entries.size()));
      if (!spelling.empty()) entries.insert(entries.begin() + place, fmt::format("{}: {}", name, spelling));
    }
    const Study study =
        job_from(fmt::format("model: online\nmeasure: curve\nparams: {{{}}}", join(entries, ", ")),
                 fmt::format("job{}.yaml", trial));
    const Point point = study.request(0).point;
    const std::pair found(point.identity(), to_bytes(study.header.stream_key(point)));
    REQUIRE((seen.emplace(values, found).first->second == found));
  }
  std::set<std::string> identities;
  std::set<std::string> streams;
  for (const auto& [values, found] : seen) {
    identities.insert(found.first);
    streams.insert(found.second);
  }
  CHECK(identities.size() == seen.size());
  CHECK(streams.size() == seen.size());
}

TEST_CASE("the times of all cases join into one axis") {
  const Study study = job_from(
      "model: batch\nmeasure: curve\nparams: {alpha: 2, eta: 0.1, t: [5, .inf]}\ncases: [{}, {eta: 0.2, t: "
      "[0, 5]}]",
      "j");
  CHECK(study.header.times == Numbers{0, 5, infinity});
  CHECK(study.points.size() == 2);
}

TEST_CASE("engine auto is reduced where that is exact, and a case that names its engine wins a tie") {
  const Study study = stability_job(
      "runs: 4\nparams: {alpha: 1, eta: 1}\n"
      "cases: [{N: [10, 20]}, {N: 20, engine: direct}, {N: 30, inputs: binary}, {N: 40, runs: 0}]");
  CHECK((study.engines == std::vector{Engine::reduced, Engine::direct, Engine::direct, Engine::none}));
  CHECK_THROWS_WITH(
      stability_job(
          "runs: 4\nparams: {alpha: 1, eta: 1, N: 9}\ncases: [{engine: reduced}, {engine: direct}]"),
      ContainsSubstring("different engines"));
}

TEST_CASE("a setting replaces its key everywhere, but leaves a case of theory alone without runs") {
  const std::string job =
      "runs: 8\nparams: {alpha: 1, eta: 1}\ncases: [{N: 10, runs: 99}, {N: 20, eta: 2}, {runs: 0}]";
  using Ensembles = std::map<std::string, std::uint32_t>;
  CHECK((ensembles_of(stability_job(job, {"runs=1", "runs=4", "eta=3"})) ==
         Ensembles{{"alpha=1 eta=3", 0}, {"alpha=1 eta=3 N=10", 4}, {"alpha=1 eta=3 N=20", 4}}));
  CHECK((ensembles_of(stability_job(job, {"eta=null", "measure=critical", "params.n=[5]"})) ==
         Ensembles{{"alpha=1 N=5", 99}}));
}

TEST_CASE("a network holds whole arrays, and the resolved job reads back as the same study") {
  const std::string job =
      "model: Online\nmeasure: curve\nseed: 18446744073709551615\nkeep: [runs, overlaps, runs]\npaired: eta\n"
      "params: {K: 2, eta: 1, N: 50, w0: 3, alpha: {from: 0, to: 1, count: 3}}\n"
      "network: {R0: [[0.1, 0], [-0.2, 0.3]]}\n";
  const Study study = job_from(job, "some/folder/größe: \"1\" #2.yaml", {"network.w0=[1, 2]", "runs=3"});
  CHECK(study.header.name == "größe: \"1\" #2");
  CHECK(study.header.seed == 18446744073709551615U);
  CHECK(study.header.keep == Words{"overlaps", "runs"});
  CHECK((study.header.network ==
         std::vector<NetworkArray>{{"R0", 2, 2, {0.1, 0, -0.2, 0.3}}, {"w0", 2, 0, {1, 2}}}));
  CHECK(std::isnan(study.request(0).point["w0"]));
  CHECK(study.request(0).point["M"] == 2);
  check_same_study(study, job_from(study.resolved_job, "other.yaml"));
}

TEST_CASE("the axes are described as they were read") {
  const Study study = stability_job(
      "params: {alpha: {from: 1, to: 20, step: 1}, eta: 0.5, scaling: [relative, absolute], gain: 1}");
  CHECK(describe_axes(study) ==
        Words{"alpha: 1, 2, 3, ..., 20 (20 values)", "scaling: absolute, relative", "fixed: eta = 0.5"});
}

}  // namespace
}  // namespace etasweep
