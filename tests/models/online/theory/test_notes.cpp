// Each missing or doubtful value of the theory has its reason.
#include "models/online/engines/ensembles.hpp"

namespace etasweep::testing {
namespace {

TEST_CASE("a missing value has its reason") {
  struct Case {
    const char* measure;
    Settings settings;
    const char* missing;
    const char* reason;
  };
  const Case each = GENERATE(values<Case>({
      {"curve", {{"eta_w", "3"}, {"scaling", "fast"}, {"R0", "0.3"}}, "eg", "fourth moment"},
      {"curve",
       {{"eta_w", "0.5"}, {"scaling", "fast"}, {"R0", "0.5"}, {"activation", "relu"}},
       "eg",
       "fourth moment"},
      {"curve", {{"eta_w", "4"}, {"scaling", "fast"}, {"R0", "0.3"}}, "eg", "variance of fast w"},
      {"curve", {{"eta_w", "1"}, {"scaling", "fast"}, {"R0", "0"}, {"Q0", "0"}}, "eg", "linearly dependent"},
      {"curve",
       {{"K", "4"}, {"eta_bias", "5"}, {"phi", "0.9"}, {"scaling", "fast"}, {"R0", "0.1"}},
       "eg",
       "no stable equilibrium"},
      {"curve", {{"eta", "1e30"}, {"R0", "0.3"}}, "eg", "too long"},
      {"curve",
       {{"K", "99"}, {"eta_bias", "1"}, {"scaling", "fast"}, {"R0", "0.3"}},
       "eg",
       "no theory for the fast biases"},
      {"plateau",
       {{"K", "3"},
        {"N", "1000"},
        {"activation", "tanh"},
        {"scaling", "0.5"},
        {"eta", "0.46"},
        {"eta_w", "0.8"},
        {"weight_decay", "0.02"}},
       "escape_rate",
       "not defined all around"},
      {"plateau", {{"K", "2"}, {"N", "100"}, {"v", "2"}}, "eg", "no fixed point"},
      {"plateau", {{"K", "3"}, {"N", "100"}, {"activation", "relu"}}, "eg", "runs away"},
      {"plateau",
       {{"K", "2"}, {"eta", "0.5"}, {"activation", "relu"}, {"eta_w", "0.3"}},
       "eg",
       "lengthen for ever"},
      {"plateau",
       {{"K", "2"},
        {"M", "3"},
        {"activation", "hermite3"},
        {"eta", "0.12"},
        {"eta_w", "0.13"},
        {"scaling", "0.5"},
        {"R0", "0.13"}},
       "eg",
       "linearly dependent"},
      {"plateau", {{"K", "2"}}, "escape_time", "needs N"},
      {"stability", {{"K", "2"}, {"eta", "0.5"}, {"v", "0"}}, "lambda_par", "no gradient"},
      {"stability", {{"weight_decay", "0.1"}}, "lambda_par", "couples all modes"},
      {"critical", {{"eta_w", "4"}, {"scaling", "fast"}}, "eta_opt", "diverge by themselves"},
  }));
  INFO(each.measure << " " << described(each.settings));
  const Values theory = online_study(each.measure, {{"eta", "1"}}, each.settings, {1}).theory();
  CHECK(std::isnan(last_of(theory, each.missing)));
  CHECK_THAT(notes_of(theory), ContainsSubstring(each.reason));
}

TEST_CASE("a rate that overflows gives an infinite error, and a teacher without weights a rate of 0") {
  const Values huge = theory_of("curve", {{"eta", "1e300"}, {"R0", "0.3"}}, {0, 1});
  CHECK(last_of(huge, "eg") == infinity);
  CHECK_THAT(notes_of(huge), ContainsSubstring("runs away"));
  const Values silent = theory_of("stability", {{"K", "2"}, {"eta", "0.5"}, {"v", "0"}});
  CHECK(last_of(silent, "rate") == 0);
  CHECK(last_of(silent, "eta_c") == infinity);
}

TEST_CASE("a linear unit that has learnt leaves its teacher outwards when the rate rises") {
  const Values curve = online_study("curve", {{"activation", "linear"}, {"eta", "1"}, {"R0", "0.1"}},
                                    {{"schedule", "if(alpha < 60, 1, 2.5)"}}, {150})
                           .theory();
  CHECK(last_of(curve, "Q") > 1e20);  // It is 1 + 1.8 exp(−60 + 1.25 × 90), but for the rounding near α = 60.
  CHECK(last_of(curve, "eg") > 1e20);
}

TEST_CASE("a huge rate leaves the error of a unit that is a coin toss") {
  // The unit is a sign that is unrelated to the teacher, so w has the mean 0 and the variance eta_w/(2 −
  // eta_w) times ⟨τ²⟩ = 1/3.
  const Values theory =
      theory_of("curve", {{"eta", "1e8"}, {"eta_w", "0.5"}, {"scaling", "fast"}, {"R0", "0.2"}}, {10});
  CHECK_THAT(last_of(theory, "eg"), WithinAbs(2.0 / 9, 1e-5));
}

TEST_CASE("a short horizon and an approximate closure are noted, and an exact value is not") {
  const auto notes = [](const Settings& settings) {
    return notes_of(online_study("stability",
                                 {{"eta", "0.2"}, {"N", "400"}, {"eta_w", "2.8"}, {"scaling", "fast"}},
                                 settings)
                        .theory());
  };
  CHECK_THAT(notes({{"horizon", "40"}}), ContainsSubstring("horizon is too short"));
  CHECK(notes({{"horizon", "400"}}).empty());
  CHECK_THAT(notes({{"eta", "1"}, {"eta_w", "0.001"}, {"scaling", "slow"}}),
             ContainsSubstring("horizon is too short"));
  CHECK(notes({{"eta", "1"}, {"eta_w", "0.001"}}).empty());

  const Settings fast = {{"eta", "1"}, {"eta_w", "1"}, {"scaling", "fast"}, {"R0", "0.3"}};
  CHECK(notes_of(theory_of("curve", fast, {1})).empty());
  CHECK_THAT(notes_of(online_study("curve", fast, {{"closure", "gaussian"}}, {1}).theory()),
             ContainsSubstring("approximate"));
}

}  // namespace
}  // namespace etasweep::testing
