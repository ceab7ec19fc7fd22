// Ensembles: the engines against each other in distribution, and against the theory as N grows.
// Each comparison has a false-alarm rate of 1e-6.
#include <algorithm>
#include <cmath>

#include "core/statistics.hpp"
#include "models/batch/batch_model.hpp"
#include "models/batch/engines/run.hpp"
#include "support/catch.hpp"
#include "support/point_study.hpp"

namespace etasweep::batch {
namespace {

using testing::PointStudy;
using testing::Settings;

constexpr double false_alarm = 1e-6;
constexpr double standard_errors = 4.9;  // The same rate, for a normal variable.
constexpr std::uint32_t sample_size = 8000;

// The two-sample Kolmogorov-Smirnov statistic of one cell, over its critical value. Values that differ by
// rounding count as ties.
double distance_in_law(Values& first, Values& second, std::size_t cell) {
  std::vector<std::pair<double, int>> merged;
  for (std::size_t run = 0; run < sample_size; ++run) {
    merged.emplace_back(first.row(run)[cell], 1);
    merged.emplace_back(second.row(run)[cell], -1);
  }
  for (auto& entry : merged) entry.first = std::isnan(entry.first) ? 1e300 : entry.first;
  std::sort(merged.begin(), merged.end());
  int lead = 0, widest = 0;
  for (std::size_t i = 0; i + 1 < merged.size(); ++i) {
    lead += merged[i].second;
    if (merged[i + 1].first - merged[i].first > 1e-12) widest = std::max(widest, std::abs(lead));
  }
  return widest / std::sqrt(sample_size * std::log(2 / false_alarm));
}

// The samples are independent, since the engines would otherwise share some of their random numbers.
Values direct_sample(const PointStudy& study) { return study.runs(Engine::direct, sample_size, sample_size); }

TEST_CASE("the engines agree in distribution at small N") {
  const Settings common = {{"eta", "1.2"}, {"scaling", "relative"}, {"gain", "3"}, {"noise", "0.3"}};
  for (Settings settings : std::vector<Settings>{
           {{"N", "1"}, {"alpha", "3"}, {"teacher", "relu"}},
           {{"N", "4"}, {"alpha", "0.25"}, {"teacher", "erf"}},
           {{"N", "4"}, {"alpha", "1"}, {"teacher", "sign"}, {"weight_decay", "0.1"}},
           {{"N", "6"}, {"alpha", "0.5"}, {"momentum", "0.5"}},
           {{"N", "4"}, {"alpha", "1.5"}},
       }) {
    settings.insert(common.begin(), common.end());
    for (const std::string measure : {"curve", "stopping", "stability", "critical"}) {
      if (measure == "stopping" && settings["alpha"] != "1.5") continue;
      const PointStudy study(batch_model(), measure, settings, {4, infinity});
      Values reduced = study.runs(Engine::reduced, sample_size);
      Values direct = direct_sample(study);
      for (const Slot& slot : reduced.layout().slots()) {
        for (std::size_t time = 0; time < slot.times; ++time) {
          CAPTURE(study.point.identity(), slot.quantity->name, time);
          CHECK(distance_in_law(reduced, direct, slot.index(time)) < 1);
        }
      }
    }
  }
}

// The largest distance in law of some quantities between the direct engine and a reduced one with an altered
// setup.
template <class Alter>
double distance_when_altered(const PointStudy& study, const std::vector<std::string>& names, Alter alter) {
  const Request request = study.request(Engine::reduced);
  RunSetup setup(request);
  alter(setup);
  Values altered(study.header.run_layout(study.point), sample_size);
  for (std::uint32_t run = 0; run < sample_size; ++run) {
    Budget budget(infinity);
    (setup.measure == MeasureKind::curve ? make_curve_run : make_spectrum_run)({request, setup, run})
        ->advance(budget, altered, run);
  }
  Values direct = direct_sample(study);
  double largest = 0;
  for (const std::string& name : names) {
    const Slot& slot = altered.layout()[name];
    for (std::size_t time = 0; time < slot.times; ++time) {
      largest = std::max(largest, distance_in_law(altered, direct, slot.index(time)));
    }
  }
  return largest;
}

// The engine takes its sizes from `inputs` and `examples`, and the degrees of its two bands from N and P. N
// also scales the matrix and the labels, which the rate undoes.
TEST_CASE("that comparison fails if a chi variable has one degree of freedom too few") {
  const Settings settings = {{"N", "4"}, {"alpha", "1.5"}, {"eta", "0.25"}, {"teacher", "sign"}};
  const PointStudy curve(batch_model(), "curve", settings, {4, infinity});
  const auto above_diagonal = [](RunSetup& setup) {
    setup.descent.eta *= (setup.N - 1) / setup.N;
    setup.N -= 1;
  };
  const auto below_diagonal = [](RunSetup& setup) { setup.P -= 1; };
  CHECK(distance_when_altered(curve, {"eg", "R", "Q"}, [](RunSetup&) {}) < 1);
  CHECK(distance_when_altered(curve, {"eg", "R", "Q"}, above_diagonal) > 1);
  CHECK(distance_when_altered(curve, {"eg", "R", "Q"}, below_diagonal) > 1);
  const PointStudy critical(batch_model(), "critical", settings);
  CHECK(distance_when_altered(critical, {"eta_c"}, [](RunSetup& setup) { setup.examples -= 1; }) > 1);
}

TEST_CASE("chi-squared draws with falling degrees have the right mean and variance") {
  constexpr std::size_t draws = 20000;
  constexpr double most = 12;
  RunStream stream({}, 0, Purpose::input_lengths);
  RunTree tree;
  for (std::uint32_t i = 0; i < draws; ++i) {
    std::vector<double> values(14);
    falling_chi_squares(stream, most, values);
    tree.add_run(i, values, false);
  }
  const Block all = tree.fold();
  for (std::size_t i = 0; i < all.mean.size(); ++i) {
    const double k = std::max(0.0, most - static_cast<double>(i));
    CHECK_THAT(all.mean[i], WithinAbs(k, standard_errors * std::sqrt(2 * k / draws)));
    CHECK_THAT(all.squares[i] / draws,
               WithinAbs(2 * k, standard_errors * std::sqrt(8 * k * (k + 6) / draws)));
  }
}

Block ensemble(const PointStudy& study, Engine engine, std::uint32_t count) {
  Values values = study.runs(engine, count);
  RunTree tree;
  for (std::uint32_t run = 0; run < count; ++run) tree.add_run(run, values.row(run), false);
  return tree.fold();
}

struct Growth {
  std::string measure;
  Settings settings;
  Engine engine;
  int N;
  std::uint32_t runs;
};

// Extrapolates the means at N and 4 N along each quantity's leading correction.
void check_limit(Growth growth) {
  const auto study_at = [&](int N) {
    growth.settings["N"] = std::to_string(N);
    return PointStudy(batch_model(), growth.measure, growth.settings, {2, 9, 40, infinity});
  };
  const PointStudy study = study_at(4 * growth.N);
  const Block small = ensemble(study_at(growth.N), growth.engine, growth.runs);
  const Block large = ensemble(study, growth.engine, growth.runs);
  Values theory = study.theory();
  const Layout layout = study.header.run_layout(study.point);
  for (const Slot& slot : layout.slots()) {
    if (!slot.quantity->theory || slot.quantity->finite_size == FiniteSize::included) continue;
    const bool edge = slot.quantity->finite_size == FiniteSize::spectral_edge;
    const double ratio = edge ? std::cbrt(16.0) : 4;
    for (std::size_t time = 0; time < slot.times; ++time) {
      const std::size_t cell = slot.index(time);
      const double limit = (ratio * large.mean_at(cell) - small.mean_at(cell)) / (ratio - 1);
      const double error = std::hypot(ratio * large.sem_at(cell), small.sem_at(cell)) / (ratio - 1);
      // A whole number of steps, averaged over runs, may lie up to one step from the theory's.
      const double rounding = slot.quantity->name.starts_with("t_") ? 1 : 1e-12;
      // At an edge the next term, 1/N, is smaller than the one removed by only N^(-1/3).
      const double next_term = edge ? std::abs(large.mean_at(cell) - limit) / std::cbrt(growth.N) : 0;
      CAPTURE(study.point.identity(), slot.quantity->name, time, error);
      CHECK_THAT(limit, WithinAbs(theory.of(slot.quantity->name)[time],
                                  standard_errors * error + rounding + next_term));
    }
  }
}

const Settings heavy_ball = {{"alpha", "2"},      {"eta", "0.5"},   {"scaling", "relative"},
                             {"teacher", "sign"}, {"noise", "0.4"}, {"momentum", "0.7"}};
const Settings power_law = {
    {"alpha", "0.5"}, {"eta", "0.5"},           {"scaling", "relative"},     {"gain", "3"},
    {"noise", "0.5"}, {"weight_decay", "0.02"}, {"spectrum_exponent", "1.5"}};

void check_extensions(int N, std::uint32_t runs) {
  Settings both = power_law;
  both.insert({{"momentum", "0.5"}, {"inputs", "binary"}});
  both["alpha"] = "2";
  for (const Settings& settings : {heavy_ball, power_law, both}) {
    for (const std::string measure : {"curve", "stopping", "stability", "critical"}) {
      check_limit({measure, settings, Engine::direct, N, runs});
    }
  }
}

TEST_CASE("the direct engine approaches the theory of momentum and of power-law spectra") {
  check_extensions(32, 40);
}

TEST_CASE("it does so at larger N and in larger ensembles", "[.slow]") { check_extensions(80, 300); }

TEST_CASE("the reduced engine approaches the theory") {
  for (const std::string measure : {"curve", "stopping", "stability", "critical"}) {
    check_limit({measure, heavy_ball, Engine::reduced, 1000, 200});
  }
}

TEST_CASE("the share of unstable runs follows the Tracy-Widom law") {
  const Settings settings = {
      {"alpha", "1.5"}, {"eta", "3"}, {"scaling", "relative"}, {"N", "2000"}, {"momentum", "0.5"}};
  const PointStudy study(batch_model(), "stability", settings);
  const Block runs = ensemble(study, Engine::reduced, 4000);
  const std::size_t cell = study.header.run_layout(study.point)["unstable"].offset;
  CHECK_THAT(runs.mean_at(cell),
             WithinAbs(study.theory().of("unstable")[0], standard_errors * runs.sem_at(cell)));
}

}  // namespace
}  // namespace etasweep::batch
