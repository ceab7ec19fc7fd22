// Single runs: against plain arithmetic on the same training set, and against themselves.
#include <Eigen/Eigenvalues>
#include <algorithm>
#include <numeric>

#include "models/batch/batch_model.hpp"
#include "models/batch/engines/bisection.hpp"
#include "models/batch/engines/direct_set.hpp"
#include "models/batch/engines/run.hpp"
#include "models/batch/engines/simulation.hpp"
#include "models/batch/engines/tridiagonal.hpp"
#include "support/catch.hpp"
#include "support/point_study.hpp"
#include "support/simd_targets.hpp"

namespace etasweep::batch {
namespace {

using testing::PointStudy;
using testing::Settings;
using Numbers = std::vector<double>;

Settings with(Settings settings, const Settings& changes) {
  for (const auto& [name, value] : changes) settings[name] = value;
  return settings;
}

auto close_to(double expected) { return WithinAbs(expected, 1e-9 * std::abs(expected) + 1e-12); }

// Gradient descent as the model defines it, on a matrix given row by row.
struct PlainProblem {
  std::vector<Numbers> A;
  Numbers y;

  Numbers residual(const Numbers& w) const {
    Numbers r = y;
    for (std::size_t i = 0; i < A.size(); ++i)
      r[i] -= std::inner_product(w.begin(), w.end(), A[i].begin(), 0.0);
    return r;
  }

  std::vector<Numbers> path(const Descent& descent, int steps) const {
    std::vector<Numbers> w(1, Numbers(A[0].size()));
    for (int t = 0; t < steps; ++t) {
      const Numbers r = residual(w[t]);
      Numbers next = w[t];
      for (std::size_t j = 0; j < next.size(); ++j) {
        double gradient = -descent.decay * w[t][j];
        for (std::size_t i = 0; i < A.size(); ++i) gradient += A[i][j] * r[i];
        next[j] += descent.eta * gradient + descent.momentum * (w[t][j] - w[std::max(t - 1, 0)][j]);
      }
      w.push_back(next);
    }
    return w;
  }

  Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> spectrum() const {
    const auto size = static_cast<Eigen::Index>(A[0].size());
    Eigen::MatrixXd B = Eigen::MatrixXd::Zero(size, size);
    for (const Numbers& row : A) {
      for (Eigen::Index k = 0; k < size * size; ++k) B(k) += row[k / size] * row[k % size];
    }
    return Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>(B);
  }

  Numbers fixed_point(double decay) const {
    const auto solver = spectrum();
    Numbers w(A[0].size());
    for (Eigen::Index k = 0; k < solver.eigenvalues().size(); ++k) {
      if (solver.eigenvalues()[k] < 1e-12) continue;
      const double* v = solver.eigenvectors().col(k).data();
      double drive = 0;
      for (std::size_t i = 0; i < A.size(); ++i)
        drive += y[i] * std::inner_product(A[i].begin(), A[i].end(), v, 0.0);
      for (std::size_t j = 0; j < w.size(); ++j) w[j] += v[j] * drive / (solver.eigenvalues()[k] + decay);
    }
    return w;
  }
};

// The training set of one run of the direct engine.
struct PlainRun : PlainProblem {
  PlainRun(const PointStudy& study, std::uint32_t run) : setup(study.request(Engine::direct)) {
    DirectSet set(setup, run);
    Budget budget(infinity);
    set.draw(budget);
    for (std::size_t i = 0; i < setup.examples; ++i) {
      A.emplace_back(set.matrix()[i].data(), set.matrix()[i].data() + setup.inputs);
      y.push_back(set.labels()[i]);
    }
    teacher.assign(set.teacher().begin(), set.teacher().end());
  }

  double overlap(const Numbers& a, const Numbers& b) const {
    const Numbers c = setup.covariance.eigenvalues(setup.inputs);
    double sum = 0;
    for (std::size_t j = 0; j < c.size(); ++j) sum += a[j] * c[j] * b[j];
    return sum;
  }
  double eg(const Numbers& w) const {
    const auto [H, unlearnable] = setup.moments;
    return (unlearnable + H * H - 2 * H * overlap(w, teacher) + overlap(w, w)) / 2;
  }
  double et(const Numbers& w) const {
    const Numbers r = residual(w);
    return std::inner_product(r.begin(), r.end(), r.begin(), 0.0) * setup.N / (2 * setup.P);
  }

  RunSetup setup;
  Numbers teacher;
};

const std::vector<Settings> gaussian_shapes = {
    {{"N", "1"}, {"alpha", "1"}},
    {{"N", "1"}, {"alpha", "5"}, {"teacher", "relu"}},
    {{"N", "7"}, {"alpha", "0.1"}, {"teacher", "sign"}},
    {{"N", "9"}, {"alpha", "1"}, {"weight_decay", "0.05"}},
    {{"N", "17"}, {"alpha", "0.5"}, {"momentum", "0.6"}, {"teacher", "erf"}},
    {{"N", "19"}, {"alpha", "1.7"}, {"momentum", "0.95"}, {"weight_decay", "0.01"}},
};

std::vector<Settings> direct_shapes() {
  std::vector<Settings> shapes = gaussian_shapes;
  shapes.push_back({{"N", "3"}, {"alpha", "1.4"}, {"inputs", "binary"}});  // Often of deficient rank.
  shapes.push_back({{"N", "4"}, {"alpha", "0.75"}, {"inputs", "binary"}});
  shapes.push_back({{"N", "11"}, {"alpha", "2"}, {"spectrum_exponent", "1"}, {"momentum", "0.3"}});
  shapes.push_back({{"N", "12"}, {"alpha", "0.5"}, {"spectrum_exponent", "2"}, {"inputs", "binary"}});
  return shapes;
}

const Settings slow_and_noisy = {{"eta", "0.03"}, {"scaling", "relative"}, {"noise", "0.3"}, {"gain", "2"}};

std::uint32_t runs_for(const Settings& shape) { return shape.contains("inputs") ? 8 : 2; }

// Cuts the runs into slices of `slice`, and after each moves them to a new simulation on the next SIMD
// target.
Values interrupted_runs(const PointStudy& study, Engine engine, std::uint32_t count, double slice) {
  const Request request = study.request(engine);
  Values values(study.header.run_layout(study.point), count);
  std::string state;
  for (std::size_t cut = 0;; ++cut) {
    use_simd_target(simd_targets()[cut % simd_targets().size()]);
    const auto simulation = make_simulation(request, 0, count, slice);
    if (cut > 0) Transfer::reading(state)(*simulation);
    if (simulation->advance(values)) {
      CHECK(cut > count);
      break;
    }
    state = to_bytes(*simulation);
  }
  use_simd_target(simd_targets().front());
  return values;
}

TEST_CASE("a direct curve equals plain gradient descent, before and after the stepping limit") {
  for (const Settings& shape : direct_shapes()) {
    const PointStudy study(batch_model(), "curve", with(slow_and_noisy, shape),
                           {0, 1, 3, 40, 350, 401, infinity});
    Values values = study.runs(Engine::direct, runs_for(shape));
    for (std::uint32_t run = 0; run < runs_for(shape); ++run) {
      const PlainRun plain(study, run);
      REQUIRE(stepping_limit(Engine::direct, plain.setup.N, plain.setup.P) < 350);
      CHECK_THAT(plain.overlap(plain.teacher, plain.teacher), close_to(1));
      const std::vector<Numbers> path = plain.path(plain.setup.descent, 401);
      for (std::size_t i = 0; i < study.header.times.size(); ++i) {
        const double t = study.header.times[i];
        CAPTURE(study.point.identity(), run, t);
        const Numbers w = std::isinf(t) ? plain.fixed_point(plain.setup.descent.decay) : path[std::lround(t)];
        CHECK_THAT(values.of("eg", run)[i], close_to(plain.eg(w)));
        CHECK_THAT(values.of("et", run)[i], close_to(plain.et(w)));
        CHECK_THAT(values.of("R", run)[i], close_to(plain.overlap(w, plain.teacher)));
        CHECK_THAT(values.of("Q", run)[i], close_to(plain.overlap(w, w)));
      }
    }
  }
}

TEST_CASE("a direct run's rate and critical rate come from its non-zero eigenvalues") {
  int deficient = 0;
  for (const Settings& shape : direct_shapes()) {
    const Settings plain_descent = with(shape, {{"momentum", "0"}});
    const PointStudy stability(batch_model(), "stability", with(plain_descent, {{"eta", "0.3"}}));
    const PointStudy critical(batch_model(), "critical", shape);
    for (std::uint32_t run = 0; run < runs_for(shape); ++run) {
      CAPTURE(critical.point.identity(), run);
      const PlainRun plain(stability, run);
      const double decay = plain.setup.descent.decay;
      const Eigen::VectorXd eigenvalues = plain.spectrum().eigenvalues();
      double slowest = 0;
      double rank = 0;
      for (const double xi : eigenvalues) {
        if (xi < 1e-12) continue;
        slowest = std::max(slowest, std::abs(1 - 0.3 * (xi + decay)));
        ++rank;
      }
      deficient += rank < std::min(plain.setup.N, plain.setup.P) ? 1 : 0;
      Values values = stability.runs(Engine::direct, 1, run);
      CHECK_THAT(values.of("rate")[0], close_to(2 * std::log(slowest)));
      CHECK(values.of("unstable")[0] == (slowest > 1 ? 1 : 0));

      const double top = PlainRun(critical, run).spectrum().eigenvalues().maxCoeff();
      CHECK_THAT(critical.runs(Engine::direct, 1, run).of("eta_c")[0],
                 close_to(2 * (1 + critical.point["momentum"]) / (top + decay)));
    }
  }
  CHECK(deficient > 0);
}

TEST_CASE("Lanczos's method finds the critical rate that a factorisation does, also when interrupted") {
  for (const Settings& shape : {Settings{{"N", "300"}, {"alpha", "1"}},
                                {{"N", "400"}, {"alpha", "0.17"}, {"inputs", "binary"}},
                                {{"N", "65"}, {"alpha", "3"}, {"spectrum_exponent", "10"}}}) {
    const PointStudy study(batch_model(), "critical", shape);
    const Request request = study.request(Engine::direct);
    RunSetup setup(request);
    REQUIRE(uses_lanczos(setup.measure, setup.N, setup.P));
    Values iterated = study.runs(Engine::direct, 2);
    CHECK(interrupted_runs(study, Engine::direct, 2, 1e5).data() == iterated.data());
    // Far above the threshold, the rate of the same training set gives its top eigenvalue away.
    setup.measure = MeasureKind::stability;
    setup.descent.eta = 100;
    Values factored(PointStudy(batch_model(), "stability", shape).header.run_layout(study.point), 1);
    Budget budget(infinity);
    make_spectrum_run({request, setup, 0})->advance(budget, factored, 0);
    CHECK_THAT(iterated.of("eta_c")[0], WithinRel(200 / (1 + std::exp(factored.of("rate")[0] / 2)), 1e-13));
  }
}

TEST_CASE("bisection finds extreme eigenvalues that lie beyond the leading rows") {
  SquaredBidiagonal matrix{.diagonal = Vector(5000, 3), .above = Vector(5000, 0)};
  matrix.diagonal[4000] = 0.001;
  matrix.diagonal[4500] = 7;
  for (const auto end : {ExtremeEigenvalue::End::lowest, ExtremeEigenvalue::End::highest}) {
    ExtremeEigenvalue search(end);
    Budget budget(infinity);
    REQUIRE(search.advance(matrix, budget));
    CHECK(search.value() == (end == ExtremeEigenvalue::End::lowest ? 0.001 : 7));
  }
}

TEST_CASE("the tridiagonal solvers agree with dense linear algebra") {
  using Shape = std::pair<std::size_t, std::size_t>;
  for (const auto& [rows, columns] : {Shape{1, 1}, {2, 1}, {1, 2}, {12, 12}, {13, 12}, {12, 13}}) {
    CAPTURE(rows, columns);
    Tridiagonal band{.rows = rows, .columns = columns, .labels = {0.7, rows > 1 ? -0.4 : 0}};
    for (Strip* strip : {&band.lower, &band.diagonal, &band.upper}) strip->resize(14);
    PlainProblem plain{.A = {rows, Numbers(columns)}, .y = {band.labels[0], band.labels[1]}};
    plain.y.resize(rows);
    for (std::size_t i = 0; i < rows; ++i) {
      const auto x = static_cast<double>(i);
      if (i > 0) plain.A[i][i - 1] = band.lower[i] = 1 + std::sin(3 * x) / 2;
      if (i < columns) plain.A[i][i] = band.diagonal[i] = std::cos(5 * x);
      if (i + 1 < columns) plain.A[i][i + 1] = band.upper[i] = 1 + std::cos(7 * x) / 2;
    }
    for (const double decay : {0.0, 0.2}) {
      const Strip w = solve_ridge(band, decay);
      const Numbers expected = plain.fixed_point(decay);
      for (std::size_t j = 0; j < columns; ++j) CHECK_THAT(w[j], close_to(expected[j]));
    }
    const double top = plain.spectrum().eigenvalues().maxCoeff();
    CHECK(spectrum_below(band, top * (1 + 1e-12)));
    CHECK_FALSE(spectrum_below(band, top * (1 - 1e-12)));
  }
}

TEST_CASE("a reduced curve is smooth where the singular modes take over, and ends at the fixed point") {
  std::vector<Settings> shapes = gaussian_shapes;
  shapes.push_back({{"N", "150"}, {"alpha", "1.2"}});  // The weights have not reached the end of this chain.
  for (const Settings& shape : shapes) {
    const Settings settings = with(with(slow_and_noisy, shape), {{"eta", "2e-5"}});
    const RunSetup setup(PointStudy(batch_model(), "curve", settings).request());
    const double last = stepping_limit(Engine::reduced, setup.N, setup.P);
    const PointStudy study(batch_model(), "curve", settings,
                           {last - 2, last - 1, last, last + 1, 1e15, infinity});
    Values values = study.runs(Engine::reduced, 1);
    for (const char* name : {"eg", "et", "R", "Q"}) {
      CAPTURE(study.point.identity(), name);
      const std::span<double> x = values.of(name);
      CHECK_THAT(x[3], close_to(3 * x[2] - 3 * x[1] + x[0]));
      CHECK_THAT(x[4], close_to(x[5]));
    }
  }
}

TEST_CASE("a run's stopping times are those of its own curve") {
  constexpr int t_max = 2500;
  Numbers times(t_max + 2);
  std::iota(times.begin(), times.end(), 0);
  times.push_back(infinity);
  int censored = 0;
  int beyond_steps = 0;
  for (const Engine engine : {Engine::reduced, Engine::direct}) {
    for (const Settings& shape : engine == Engine::direct ? direct_shapes() : gaussian_shapes) {
      for (const char* eta : {"0.004", "0.6"}) {
        const Settings settings = with(with(slow_and_noisy, shape), {{"eta", eta}, {"t_max", "2500"}});
        const PointStudy stopping(batch_model(), "stopping", settings);
        Values curve = PointStudy(batch_model(), "curve", settings, times).runs(engine, 1);
        Values found = stopping.runs(engine, 1);
        const std::span<double> eg = curve.of("eg"), et = curve.of("et");
        if (std::isnan(et.back())) continue;  // An unstable curve does not show its fixed point.
        int early = 0, train = 0;
        while (early <= t_max && eg[early + 1] <= eg[early] + 1e-13) ++early;
        while (train <= t_max && et[train] > et.back() + 0.01) ++train;
        CAPTURE(stopping.point.identity(), engine);
        CHECK(found.of("t_early")[0] == std::min(early, t_max));
        CHECK(found.of("t_train")[0] == std::min(train, t_max));
        CHECK(found.of("censored_early")[0] == (early > t_max ? 1 : 0));
        CHECK(found.of("censored_train")[0] == (train > t_max ? 1 : 0));
        CHECK_THAT(found.of("eg_early")[0], close_to(eg[std::min(early, t_max)]));
        censored += early > t_max ? 1 : 0;
        const double limit = stepping_limit(engine, stopping.point["N"], infinity);
        beyond_steps += engine == Engine::reduced && train > limit && train <= t_max ? 1 : 0;
      }
    }
  }
  CHECK(censored > 0);
  CHECK(beyond_steps > 0);
}

TEST_CASE("a noiseless linear teacher never stops early, and is learnt to rounding") {
  const Engine engine = GENERATE(Engine::reduced, Engine::direct);
  for (const char* alpha : {"0.5", "1", "3"}) {
    const Settings settings = {
        {"N", "24"}, {"alpha", alpha}, {"eta", "0.1"}, {"teacher", "linear"}, {"gain", "0.7"}};
    Values stopping = PointStudy(batch_model(), "stopping", settings).runs(engine, 16);
    Values curve = PointStudy(batch_model(), "curve", settings, {1e12, infinity}).runs(engine, 16);
    for (std::size_t run = 0; run < 16; ++run) {
      CAPTURE(engine, alpha, run);
      CHECK(stopping.of("censored_early", run)[0] == 1);
      CHECK(stopping.of("t_early", run)[0] == 1e6);
      for (const double et : curve.of("et", run)) CHECK(et < 1e-22);
    }
  }
}

TEST_CASE("a diverged run is flagged from then on, and leaves its values out") {
  const Engine engine = GENERATE(Engine::reduced, Engine::direct);
  const Settings settings = {{"N", "20"}, {"alpha", "1.5"}, {"eta", "2.25"}, {"scaling", "relative"}};
  Values all = PointStudy(batch_model(), "curve", settings, {1, 1e9, infinity}).runs(engine, 40);
  Values last = PointStudy(batch_model(), "curve", settings, {infinity}).runs(engine, 40);
  double diverged = 0;
  for (std::size_t run = 0; run < 40; ++run) {
    const std::span<double> flags = all.of("diverged", run);
    CHECK(flags[0] == 0);
    CHECK(flags[1] == last.of("diverged", run)[0]);
    CHECK(flags[2] == flags[1]);
    for (const char* name : {"eg", "et", "R", "Q"})
      CHECK(std::isnan(all.of(name, run)[1]) == (flags[1] == 1));
    diverged += flags[1];
  }
  CHECK((diverged > 0 && diverged < 40));
}

TEST_CASE("no bit depends on the SIMD target, the group or the interruptions") {
  const Engine engine = GENERATE(Engine::reduced, Engine::direct);
  const std::string measure = GENERATE("curve", "stopping", "stability", "critical");
  const bool direct = engine == Engine::direct;
  for (const Settings& shape : {Settings{{"alpha", "4.3"}, {"spectrum_exponent", direct ? "1" : "0"}},
                                Settings{{"alpha", "0.6"}, {"momentum", "0.5"}}}) {
    const Settings settings =
        with(with(slow_and_noisy, shape), {{"N", direct ? "35" : "130"}, {"eta", "1e-3"}});
    const PointStudy study(batch_model(), measure, settings, {2, 100, 20001, infinity});
    CAPTURE(study.point.identity(), engine, measure);
    const std::string expected = to_bytes(study.runs(engine, 2).data());
    CHECK(bool(to_bytes(interrupted_runs(study, engine, 2, 3000).data()) == expected));
    CHECK(bool(expected.ends_with(to_bytes(study.runs(engine, 1, 1).data()).substr(8))));
    const std::string theory = to_bytes(study.theory().data());
    for (const std::string& target : simd_targets()) {
      const testing::OnTarget switched(target);
      CHECK(bool(to_bytes(study.runs(engine, 2).data()) == expected));
      CHECK(bool(to_bytes(study.theory().data()) == theory));
    }
  }
}

TEST_CASE("a value does not depend on which other times are recorded") {
  const Engine engine = GENERATE(Engine::reduced, Engine::direct);
  const Numbers times = {0, 3, 50, 700, 9000, 1e9, infinity};
  for (const char* eta : {"0.001", "1"}) {
    const Settings settings = with(slow_and_noisy, {{"N", "90"}, {"alpha", "1.5"}, {"eta", eta}});
    const PointStudy whole(batch_model(), "curve", settings, times);
    Values runs = whole.runs(engine, 1);
    Values theory = whole.theory();
    for (std::size_t i = 0; i < times.size(); ++i) {
      const PointStudy alone(batch_model(), "curve", settings, {times[i]});
      CHECK(alone.runs(engine, 1).of("eg")[0] == runs.of("eg")[i]);
      CHECK(alone.theory().of("eg")[0] == theory.of("eg")[i]);
    }
  }
}

TEST_CASE("a number of examples that ends in a half rounds up") {
  CHECK(example_count(0.35, 90) == 32);
  CHECK(example_count(0.25, 10) == 3);
  CHECK(example_count(0.349999, 90) == 31);
  CHECK(example_count(0.001, 10) == 1);
}

}  // namespace
}  // namespace etasweep::batch
