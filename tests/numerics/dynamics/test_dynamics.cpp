#include <cmath>
#include <fstream>
#include <functional>

#include "numerics/continuation.hpp"
#include "numerics/equilibrium.hpp"
#include "numerics/linear_algebra.hpp"
#include "numerics/rising_sequence.hpp"
#include "support/catch.hpp"

namespace etasweep {
namespace {

using State = std::vector<double>;

class Equations final : public OdeSystem {
 public:
  using Slope = std::function<State(double, std::span<const double>)>;
  explicit Equations(Slope slope) : slope_(std::move(slope)) {}

  bool derivative(double t, std::span<const double> y, std::span<double> slope) override {
    ++evaluations;
    const State result = slope_(t, y);
    std::copy(result.begin(), result.end(), slope.begin());
    return true;
  }

  int evaluations = 0;

 private:
  Slope slope_;
};

TEST_CASE("the solver interpolates an oscillator, with the same bits whatever times are asked for") {
  Equations oscillator([](double, auto y) { return State{y[1], -y[0]}; });
  OdeSolver dense(oscillator, {0, 1}, {});
  State y;
  for (int tick = 0; tick <= 500; ++tick) {
    REQUIRE(dense.solve_at(tick / 10.0, y));
    CHECK_THAT(y[0], WithinAbs(std::sin(tick / 10.0), 5e-11));
  }
  State at_once;
  REQUIRE(OdeSolver(oscillator, {0, 1}, {}).solve_at(50, at_once));
  CHECK(at_once == y);
}

TEST_CASE("a stiff system takes few evaluations") {
  // y₀ = 1/(1 + t) and y₁ = y₀², with a transient of rate 10⁹.
  Equations stiff([](double, auto y) { return State{-y[1], 1e9 * (y[0] * y[0] - y[1]) - 2 * y[0] * y[1]}; });
  OdeSolver solver(stiff, {1, 1}, {});
  State y;
  for (const double t : {0.5, 3.0, 100.0}) {
    REQUIRE(solver.solve_at(t, y));
    CHECK_THAT(y[0], WithinRel(1 / (1 + t), 1e-9));
  }
  CHECK(stiff.evaluations < 4000);
  State at_once;
  REQUIRE(OdeSolver(stiff, {1, 1}, {}).solve_at(100, at_once));
  CHECK(at_once == y);
}

TEST_CASE("a noisy system comes to rest") {
  Equations noisy([](double t, auto y) { return State{1 - y[0] + 1e-13 * std::sin(1e6 * t)}; });
  State y;
  REQUIRE(OdeSolver(noisy, {0}, {}).solve_at(1e100, y));
  CHECK_THAT(y[0], WithinAbs(1, 1e-10));
}

TEST_CASE("the solver gives up at a singularity, at the edge of the domain, and when its work is spent") {
  State y;
  Equations blow_up([](double, auto x) { return State{x[0] * x[0]}; });
  OdeSolver singular(blow_up, {1}, {});
  CHECK_FALSE(singular.solve_at(2, y));
  CHECK_THAT(singular.time(), WithinAbs(1, 1e-9));

  Equations bounded([](double t, auto) { return State{t < 3 ? 1 : std::nan("")}; });
  OdeSolver undefined(bounded, {0}, {});
  CHECK_FALSE(undefined.solve_at(4, y));
  CHECK_THAT(undefined.time(), WithinAbs(3, 1e-6));

  Equations endless([](double, auto x) { return State{x[1], -x[0]}; });
  CHECK_FALSE(OdeSolver(endless, {0, 1}, {.max_evaluations = 1000}).solve_at(1e9, y));
  const std::atomic<bool> stop = true;
  CHECK_THROWS_AS(OdeSolver(endless, {0, 1}, {.stop = StopToken(stop)}), Stopped);
}

TEST_CASE("a pole ends the solution early, unless a time just before it is wanted") {
  // y = 1 − √(1 − 2t).
  Equations pole([](double, auto x) { return State{x[0] < 1 ? 1 / (1 - x[0]) : std::nan("")}; });
  const OdeOptions options{.tolerance = 1e-9, .resting_tolerance = 1e-11};
  State y;
  CHECK_FALSE(OdeSolver(pole, {0}, options).solve_at(1, y));
  CHECK(pole.evaluations < 400);
  REQUIRE(OdeSolver(pole, {0}, options).solve_at(0.5 - 5e-7, y));
  CHECK_THAT(y[0], WithinAbs(0.999, 1e-6));
}

TEST_CASE("a solution that only comes near a pole goes on") {
  // t = (1 − (1 − y)³)/3 + 10⁻⁴ y.
  Equations near_miss([](double, auto x) { return State{1 / ((1 - x[0]) * (1 - x[0]) + 1e-4)}; });
  State y;
  REQUIRE(OdeSolver(near_miss, {0}, {}).solve_at(2.0 / 3 + 2e-4, y));
  CHECK_THAT(y[0], WithinAbs(2, 1e-9));
}

TEST_CASE("a system that changes a little with each accepted point keeps long steps") {
  struct Refitting final : OdeSystem {
    bool derivative(double /*t*/, std::span<const double> y, std::span<double> slope) override {
      ++evaluations;
      slope[0] = 1 - 0.01 * y[0] + error;
      return true;
    }
    bool accept() override {
      error = 1e-6 - error;
      return true;
    }
    double error = 0;
    int evaluations = 0;
  } system;
  State y;
  REQUIRE(OdeSolver(system, {0}, {.tolerance = 1e-5, .resting_tolerance = 1e-7}).solve_at(100, y));
  CHECK_THAT(y[0], WithinRel(100 * (1 - std::exp(-1)), 1e-5));
  CHECK(system.evaluations < 150);
}

TEST_CASE("an equilibrium is the one that the flow reaches, and is lost at its fold") {
  double tilt = 0;
  Equations wells([&](double, auto x) { return State{tilt + x[0] - x[0] * x[0] * x[0]}; });
  Equilibrium equilibrium(wells, {}, {});
  CHECK(equilibrium.find({0}) == Equilibrium::Outcome::unstable);
  REQUIRE(equilibrium.find({-1e-4}) == Equilibrium::Outcome::stable);
  CHECK_THAT(equilibrium.point()[0], WithinAbs(-1, 1e-14));
  while (equilibrium.follow() && equilibrium.keep()) tilt += 1e-3;
  CHECK_THAT(tilt, WithinAbs(2 / std::sqrt(27), 1e-3));

  Equations runaway([](double, auto x) { return State{std::exp(-x[0] * x[0])}; });
  CHECK(Equilibrium(runaway, {}, {}).find({0}) == Equilibrium::Outcome::none);
}

TEST_CASE("an equilibrium is followed though its Jacobian has changed beyond recognition") {
  double stiffness = 1e-6;
  double root = 0;
  Equations spring([&](double, auto x) { return State{stiffness * (root - x[0])}; });
  Equilibrium equilibrium(spring, {}, {});
  REQUIRE(equilibrium.find({0.1}) == Equilibrium::Outcome::stable);
  stiffness = 1;
  root = 0.01;
  REQUIRE(equilibrium.follow());
  CHECK_THAT(equilibrium.point()[0], WithinAbs(0.01, 1e-14));
}

TEST_CASE("a search that runs out of evaluations says so") {
  Equations endless([](double, auto x) { return State{x[1], -x[0]}; });
  Equilibrium equilibrium(endless, {}, {.evaluations = 1000});
  CHECK(equilibrium.find({0, 1}) == Equilibrium::Outcome::none);
  CHECK(equilibrium.is_spent());
}

TEST_CASE("a search is stuck at a singularity, but not where it is told to stop") {
  Equations singular([](double, auto x) { return State{1 / std::sqrt(1 - x[0])}; });
  Equilibrium equilibrium(singular, {}, {});
  CHECK(equilibrium.find({0}) == Equilibrium::Outcome::none);
  CHECK(equilibrium.is_stuck());
  CHECK(equilibrium.find({0}, [](double, const State& x) { return x[0] > 0.5; }) ==
        Equilibrium::Outcome::none);
  CHECK_FALSE(equilibrium.is_stuck());
}

TEST_CASE("a search gives up a drift only beyond its limit") {
  double rest = 0;
  Equations slow([&](double, auto x) { return State{0.5 * (1 - x[0] / rest)}; });
  Equilibrium equilibrium(slow, {}, {.drift = 1000});
  rest = 900;
  REQUIRE(equilibrium.find({0}) == Equilibrium::Outcome::stable);
  CHECK_THAT(equilibrium.point()[0], WithinRel(900, 1e-10));
  rest = 1e7;
  CHECK(equilibrium.find({0}) == Equilibrium::Outcome::none);
  CHECK(equilibrium.is_drifting());
  CHECK(equilibrium.point()[0] < 3000);
}

TEST_CASE("continuation finds where a resting point stops being stable") {
  struct Case {
    const char* name;
    State (*slope)(double, std::span<const double>);
    State root;  // At p = 1.
    double end;
  };
  using X = std::span<const double>;
  const Case each = GENERATE(values<Case>({
      {"fold", [](double p, X x) { return State{5 - p - x[0] * x[0]}; }, {2}, 5},
      {"oscillation behind a slower mode",
       [](double p, X x) {
         return State{(p - 3) * x[0] - x[1], x[0] + (p - 3) * x[1], 1e-4 * (p - x[2])};
       },
       {0, 0, 1},
       3},
      {"infinity", [](double p, X x) { return State{1 - (2 - p) * x[0]}; }, {1}, 2},
      {"infinity beside a neutral direction",
       [](double p, X x) { return State(2, 1 - (2 - p) * (x[0] + x[1])); },
       {0.2, 0.8},
       2},
      {"infinity by several powers",
       [](double p, X x) { return State{p - 5 + 2 / std::sqrt(x[0]) + 1 / x[0] + 1 / (x[0] * x[0])}; },
       {1},
       5},
      {"edge", [](double p, X x) { return State{p < 7 ? p - x[0] : std::nan("")}; }, {1}, 7},
      {"merging with a branch that goes on",
       [](double p, X x) {
         return State{(2 - p - x[0] * x[0]) * x[0], (p - 6) * x[1]};
       },
       {1, 0},
       6},
  }));
  INFO(each.name);
  double parameter = 0;
  Equations flow([&](double, auto x) { return each.slope(parameter, x); });
  const FlowFamily family{flow, [&](double p) { parameter = p; }};
  CHECK_THAT(end_of_stability(family, each.root, 1, 1000), WithinRel(each.end, 1e-6));
  CHECK(flow.evaluations < 1000);
  CHECK(std::isinf(end_of_stability(family, each.root, 1, 1.2)));
}

TEST_CASE("continuation sees a mode turn unstable that is far slower than the rest") {
  double p = 0;
  Equations flow([&](double, auto x) { return State{p - x[0], 1e-7 * (p - 3) * x[1]}; });
  CHECK_THAT(end_of_stability({flow, [&](double value) { p = value; }}, {1, 0}, 1, 1000), WithinRel(3, 1e-3));
}

TEST_CASE("continuation finds a limit at infinity though the flow gives out before it") {
  // Beyond x = 2·10⁴ the second mode is garbage, as rounding makes it for very long units.
  double p = 0;
  Equations flow([&](double, auto x) {
    const double second = x[0] < 2e4 ? -1 : std::sin(1e6 * p) + 1.1;
    return State{p - 5 + 3 / std::sqrt(x[0]) + 1 / std::pow(x[0], 0.8), second * x[1]};
  });
  CHECK_THAT(end_of_stability({flow, [&](double value) { p = value; }}, {1, 0}, 1, 1000), WithinRel(5, 1e-3));
}

TEST_CASE("a rising sequence has a limit only if its rises die away") {
  RisingSequence bounded;
  RisingSequence unbounded;
  for (int n = 4; n < 14; ++n) {
    bounded.add(3 / (1 + std::pow(0.6, n)));
    unbounded.add(n - std::pow(0.6, n));
  }
  CHECK_THAT(bounded.limit().value_or(0), WithinAbs(3, 1e-6));
  CHECK(bounded.is_converging());
  CHECK(bounded.is_final());
  CHECK(!unbounded.limit());
  CHECK(!unbounded.is_final());
}

TEST_CASE("eigenvalues are found where two pairs of them all but coincide") {
  // The Jacobian of two softplus units among four teacher units, three of which they treat alike.
  Matrix jacobian(11, 11);
  std::ifstream file(ETASWEEP_TESTS_DIR "/numerics/dynamics/symmetric_jacobian.txt");
  for (double& entry : jacobian.values()) REQUIRE(file >> entry);
  const std::vector<double> parts = eigenvalue_real_parts(jacobian);
  REQUIRE(parts.size() == 11);
  CHECK_THAT(parts.front(), WithinRel(-2.39454898e-04, 1e-6));  // From LAPACK.
}

TEST_CASE("the spectral abscissa is the real part of a complex pair") {
  Matrix matrix = Matrix::diagonal(3, 3, -1);
  matrix(0, 0) = 3;
  matrix(0, 1) = 5;
  matrix(1, 0) = -5;
  CHECK_THAT(spectral_abscissa(matrix), WithinAbs(1, 1e-14));
}

}  // namespace
}  // namespace etasweep
