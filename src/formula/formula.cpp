#include "formula/formula.hpp"

#include <fmt/core.h>
#include <muParser.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <unordered_map>

#include "core/error.hpp"
#include "core/rounding.hpp"
#include "core/text.hpp"

namespace etasweep {
namespace {

constexpr std::string_view function_list =
    "abs, cos, erf, exp, floor, if, log, max, min, round, sin, sqrt, tanh";

using Unary = double (*)(double);

const std::map<std::string, Unary, std::less<>>& unary_functions() {
  static const std::map<std::string, Unary, std::less<>> functions = {
      {"abs", [](double x) { return std::abs(x); }},     {"cos", [](double x) { return std::cos(x); }},
      {"erf", [](double x) { return std::erf(x); }},     {"exp", [](double x) { return std::exp(x); }},
      {"floor", [](double x) { return std::floor(x); }}, {"log", [](double x) { return std::log(x); }},
      {"round", [](double x) { return std::round(x); }}, {"sin", [](double x) { return std::sin(x); }},
      {"sqrt", [](double x) { return std::sqrt(x); }},   {"tanh", [](double x) { return std::tanh(x); }}};
  return functions;
}

/// The least (sign = -1) or the greatest. NaN is passed on, where std::min would hide it.
template <int sign>
double extreme(const double* values, int count) {
  double best = values[0];
  for (int i = 1; i < count; ++i) {
    if (std::isnan(values[i]) || sign * values[i] > sign * best) best = values[i];
  }
  return best;
}

double choose(double condition, double if_true, double if_false) {
  if (std::isnan(condition)) return condition;
  return condition != 0 ? if_true : if_false;
}

bool is_word_letter(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
         (letter >= '0' && letter <= '9') || letter == '_' || letter == '.';
}

/// The text as muparser is to see it. Refuses what muparser would take in a sense that nobody means: it lets
/// = assign, keeps the last of "1,5", and reads 0 < x < 1 as (0 < x) < 1.
std::string screened(std::string_view text) {
  std::string plain;
  std::vector<int> comparisons = {0};  // In the current argument of each open bracket.
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    const std::string_view pair = text.substr(i, 2);
    const bool is_long_comparison = pair == "<=" || pair == ">=" || pair == "==" || pair == "!=";
    if ((is_long_comparison || letter == '<' || letter == '>') && ++comparisons.back() > 1) {
      throw InputError("comparisons cannot be chained; write (0 < x) * (x < 1)");
    }
    if (pair == "**" || is_long_comparison) {
      plain += pair == "**" ? "^" : pair;
      ++i;
      continue;
    }
    if (letter == '=') throw InputError("a formula cannot assign; write == to compare");
    if (letter == '(') comparisons.push_back(0);
    if (letter == ')' && comparisons.size() > 1) comparisons.pop_back();
    if (letter == ',') {
      if (comparisons.size() == 1)
        throw InputError("a comma only separates a function's arguments; write a point in a number");
      comparisons.back() = 0;
    }
    if (!is_word_letter(letter) && std::string_view("+-*/^<>(), \t\n").find(letter) == std::string::npos) {
      throw InputError(fmt::format("it has {}, but only + - * / ^, comparisons and brackets are known",
                                   letter > ' ' ? fmt::format("'{}'", letter) : "a sign that is not ASCII"));
    }
    // muparser knows a function only if its bracket follows at once.
    if (letter == '(') plain.erase(plain.find_last_not_of(' ') + 1);
    plain += letter == '\t' || letter == '\n' ? ' ' : letter;
  }
  return plain;
}

std::string explained(const mu::ParserError& error, const std::string& text) {
  const std::string token(trim(error.GetToken()));
  switch (error.GetCode()) {
    case mu::ecMISSING_PARENS:
      return "a bracket is not closed; within YAML's [] or {}, put a formula with commas in quotes";
    case mu::ecUNEXPECTED_EOF:
    case mu::ecEMPTY_EXPRESSION:
      return "it ends too early";
    case mu::ecTOO_MANY_PARAMS:
    case mu::ecTOO_FEW_PARAMS:
      return fmt::format("{} has the wrong number of arguments", token);
    case mu::ecUNEXPECTED_VAR:
    case mu::ecUNEXPECTED_VAL:
    case mu::ecUNEXPECTED_FUN:
      return fmt::format("'{}' follows without an operator; write * for a product", token);
    default:
      break;
  }
  if (token == "(") {
    const std::size_t end = std::min(text.find('(', std::max(error.GetPos() - 1, 0)), text.size());
    std::size_t begin = end;
    while (begin > 0 && is_word_letter(text[begin - 1])) --begin;
    return fmt::format("'{}' is no function; write * for a product, or use one of {}",
                       text.substr(begin, end - begin), function_list);
  }
  return token.empty() ? "it is not well formed" : fmt::format("'{}' is out of place", token);
}

}  // namespace

struct Formula::Compiled {
  mu::Parser parser;
  std::vector<std::string> names;
  std::vector<std::size_t> sources;  // Of each name, among the variables.
  std::vector<double> values;        // The parser points into these.
  bool may_cancel = false;
};

Formula::Formula(std::string_view text) : compiled_(std::make_unique<Compiled>()) {
  const std::string plain = screened(text);
  compiled_->may_cancel = plain.find_first_of("+-") != std::string::npos;
  mu::Parser& parser = compiled_->parser;
  try {
    parser.ClearFun();
    parser.ClearConst();
    parser.EnableOptimizer(false);  // It reorders arithmetic, and differently from one version to the next.
    parser.DefineConst("pi", std::numbers::pi);
    for (const auto& [name, function] : unary_functions()) parser.DefineFun(name, function);
    parser.DefineFun("min", extreme<-1>);
    parser.DefineFun("max", extreme<1>);
    parser.DefineFun("if", choose);
    parser.SetExpr(plain);
    for (const auto& [name, address] : parser.GetUsedVar()) compiled_->names.push_back(name);
    compiled_->values.resize(names().size());
    for (std::size_t i = 0; i < names().size(); ++i) {
      if (is_reserved_in_formulas(names()[i]))
        throw InputError(fmt::format("{0} is a function; write {0}(...)", names()[i]));
      parser.DefineVar(names()[i], &compiled_->values[i]);
      compiled_->sources.push_back(i);
    }
    parser.Eval();
  } catch (const mu::ParserError& error) {
    throw InputError(explained(error, plain));
  }
}

Formula::Formula(std::string_view text, const std::vector<std::string>& variables) : Formula(text) {
  for (std::size_t i = 0; i < names().size(); ++i) {
    const auto found = std::ranges::find(variables, names()[i]);
    if (found == variables.end()) {
      const std::string hint = suggestion(names()[i], variables);
      throw InputError(fmt::format("the name '{}' is unknown{}", names()[i],
                                   hint.empty() ? "; it may use " + join(variables, ", ") : hint));
    }
    compiled_->sources[i] = static_cast<std::size_t>(found - variables.begin());
  }
}

Formula::Formula(Formula&&) noexcept = default;
Formula& Formula::operator=(Formula&&) noexcept = default;
Formula::~Formula() = default;

const std::vector<std::string>& Formula::names() const { return compiled_->names; }

double Formula::operator()(std::span<const double> values) const {
  for (std::size_t i = 0; i < compiled_->values.size(); ++i)
    compiled_->values[i] = values[compiled_->sources[i]];
  return compiled_->parser.Eval();
}

// The size of the terms that have cancelled shows in how far a nudge to each variable moves the value. Of the
// two directions the lesser counts, since a nudge may also cross the step of a floor or a comparison.
double Formula::rounded_value(std::span<const double> values) const {
  const double value = (*this)(values);
  if (!compiled_->may_cancel) return rounded(value);
  constexpr double nudge = 0x1p-40;
  double scale = 0;
  for (double& variable : compiled_->values) {
    const double given = variable;
    const auto moved_by = [&](double factor) {
      variable = given * factor;
      return std::abs(compiled_->parser.Eval() - value) / nudge;
    };
    const double moved = std::fmin(moved_by(1 + nudge), moved_by(1 - nudge));
    if (moved < 0x1p-20 / nudge * std::max(std::abs(given), std::abs(value))) scale = std::max(scale, moved);
    variable = given;
  }
  return rounded(value, scale);
}

double evaluate_at(const std::string& text, const Point& point) {
  thread_local std::unordered_map<std::string, Formula> compiled;
  thread_local std::vector<double> values;
  const Formula& formula = compiled.try_emplace(text, text).first->second;
  values.clear();
  for (const std::string& name : formula.names()) values.push_back(point[name]);
  return formula.rounded_value(values);
}

bool is_identifier(std::string_view text) {
  return !text.empty() && text.front() >= 'A' && text.front() != '_' &&
         text.find('.') == std::string_view::npos && std::ranges::all_of(text, is_word_letter);
}

bool is_reserved_in_formulas(std::string_view name) {
  return unary_functions().contains(name) || name == "min" || name == "max" || name == "if" || name == "pi";
}

}  // namespace etasweep
