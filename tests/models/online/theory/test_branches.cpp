// The equilibrium of the fast variables along a curve, where it is hard to follow or comes to an end.
#include "models/online/engines/ensembles.hpp"

namespace etasweep::testing {
namespace {

PointStudy curve_of(const Settings& settings, std::vector<double> times) {
  return online_study("curve", {{"scaling", "0.5"}, {"activation", "relu"}}, settings, std::move(times));
}

TEST_CASE("a small w follows its overlaps beside a large bias") {
  // The unit stays on its straight part, so w is the slope of a linear regression. SciPy has solved the
  // equations of that.
  Values curve = curve_of({{"M", "4"},
                           {"eta", "0.16"},
                           {"eta_w", "0.34"},
                           {"eta_bias", "0.12"},
                           {"phi", "0.46"},
                           {"R0", "0.01"}},
                          {2, 4})
                     .theory();
  CHECK_THAT(curve.of("R")[0], WithinRel(0.0119964776, 1e-6));
  CHECK_THAT(curve.of("R")[1], WithinRel(0.0155865989, 1e-6));
}

TEST_CASE("a curve has a value anywhere within a step that moves the fast variables far") {
  const Values curve = curve_of({{"K", "3"},
                                 {"eta", "0.46"},
                                 {"eta_w", "1.1"},
                                 {"eta_bias", "1.2"},
                                 {"phi", "0.15"},
                                 {"noise", "0.092"},
                                 {"R0", "0.19"}},
                                {0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7})
                           .theory();
  CHECK(std::isfinite(last_of(curve, "eg")));
  CHECK(curve.notes().empty());
}

TEST_CASE("a fixed point with fast biases is followed as far as it is stable") {
  const Values theory = theory_of("stability", {{"K", "2"},
                                                {"M", "1"},
                                                {"activation", "relu"},
                                                {"scaling", "0.5"},
                                                {"eta", "1.9"},
                                                {"eta_bias", "1.2"},
                                                {"phi", "0.8"},
                                                {"noise", "0.31"}});
  CHECK(last_of(theory, "rate") < 0);
  CHECK(last_of(theory, "eta_c") > 1.9);
}

}  // namespace
}  // namespace etasweep::testing
