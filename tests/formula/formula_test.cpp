#include "formula/formula.hpp"

#include <numbers>

#include "core/error.hpp"
#include "support/catch.hpp"

namespace etasweep {
namespace {

double value_of(const std::string& text) { return Formula(text, {"x", "N"})(std::vector{3.0, 100.0}); }

std::string refusal_of(const std::string& text) {
  try {
    value_of(text);
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

TEST_CASE("formulas have the usual precedence, and every function") {
  const auto [text, expected] = GENERATE(table<std::string, double>({
      {"1 + 2*x", 7},
      {"-x^2", -9},
      {"-x**2", -9},
      {"2^3^2", 512},
      {"N^-1", 0.01},
      {"2*-x", -6},
      {"N/x/2", 100.0 / 3 / 2},
      {"x/sqrt (N)", 0.3},
      {"pi", std::numbers::pi},
      {"log(N)", std::log(100.0)},
      {"1e-2*N + .5", 1.5},
      {"min(x, 2, N) + max(x, N)", 102},
      {"abs(-x) + round(2.5) + floor(-0.5)", 5},
      {"exp(0) + sin(0) + cos(0) + tanh(0)", 2},
      {"erf(x)", std::erf(3.0)},
      {"if(x >= 3, 1, 2) + if(N != 100, 10, 20)", 21},
      {"(0 < x) * (x < 1) + (x == 3)", 1},
      {"if(x < 0, log(-x), 4)", 4},
  }));
  CAPTURE(text);
  CHECK(value_of(text) == expected);
}

TEST_CASE("an undefined value is not hidden by min, max or if") {
  CHECK(std::isnan(value_of("min(1, sqrt(-x))")));
  CHECK(std::isnan(value_of("max(sqrt(-x), 1)")));
  CHECK(std::isnan(value_of("if(sqrt(-x), 1, 2)")));
}

TEST_CASE("a formula that could be misread is refused with its cause") {
  const auto [text, cause] = GENERATE(table<std::string, std::string>({
      {"1,5", "comma"},
      {"x=3", "cannot assign"},
      {"0 < x < 1", "chained"},
      {"x > 1 ? 2 : 3", "'?'"},
      {"2x", "write * for a product"},
      {"ln(x)", "'ln' is no function"},
      {"sqrt(x", "not closed"},
      {"x +", "ends too early"},
      {"sqrt(1, 2)", "number of arguments"},
      {"sqrt + 1", "is a function"},
      {"n/2", "the name 'n' is unknown"},
      {"_pi", "unknown"},
      {"$(ls)", "'$'"},
      {"x × 2", "not ASCII"},
  }));
  CAPTURE(text, refusal_of(text));
  CHECK(refusal_of(text).find(cause) != std::string::npos);
}

}  // namespace
}  // namespace etasweep
