#include "query/condition.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"

namespace etasweep::query {
namespace {

[[noreturn]] void refuse_condition(std::string_view text, const std::string& reason) {
  throw InputError(fmt::format("--where '{}': {}", text, reason));
}

/// A condition cut at its operators: operand, operator, operand, and perhaps one more of each.
struct Pieces {
  std::vector<std::string_view> operands;
  std::vector<std::string_view> operators;

  bool is_chain() const { return operators.size() == 2; }
  std::string_view name() const { return operands[is_chain() ? 1 : 0]; }
};

Pieces cut_at_operators(std::string_view text) {
  constexpr std::string_view signs = "=!<>";
  Pieces pieces;
  std::string_view rest = text;
  for (std::size_t at = 0; (at = rest.find_first_of(signs)) != std::string_view::npos;) {
    const std::size_t end = std::min(rest.find_first_not_of(signs, at), rest.size());
    pieces.operands.push_back(trim(rest.substr(0, at)));
    pieces.operators.push_back(rest.substr(at, end - at));
    rest.remove_prefix(end);
  }
  pieces.operands.push_back(trim(rest));

  const auto& operators = pieces.operators;
  if (operators.empty() || std::count(pieces.operands.begin(), pieces.operands.end(), "") > 0) {
    refuse_condition(text,
                     "write NAME=VALUE, a set N=50,200, a range alpha=1..2, or a comparison 'alpha>=1', "
                     "in quotes, since the shell takes < and > for itself");
  }
  for (const std::string_view sign : operators) {
    if (sign != "=" && sign != "<" && sign != ">" && (sign.size() != 2 || sign[1] != '=')) {
      refuse_condition(text, fmt::format("unknown operator '{}'; use =, !=, <, <=, > or >=", sign));
    }
  }
  const bool brackets_a_name = pieces.is_chain() && operators[0][0] == operators[1][0] &&
                               (operators[0][0] == '<' || operators[0][0] == '>') &&
                               pieces.name().find_first_of(" ,&") == std::string_view::npos;
  if (operators.size() > 1 && !brackets_a_name) {
    refuse_condition(text, "this looks like several conditions; give each its own --where");
  }
  return pieces;
}

std::string_view without_enclosure(std::string_view text, std::string_view opening,
                                   std::string_view closing) {
  text = trim(text);
  const std::size_t kind = text.size() < 2 ? std::string_view::npos : opening.find(text.front());
  if (kind == std::string_view::npos || text.back() != closing[kind]) return text;
  return trim(text.substr(1, text.size() - 2));
}

class ConditionParser {
 public:
  ConditionParser(std::string_view text, const Vocabulary& vocabulary)
      : text_(text), pieces_(cut_at_operators(text)), vocabulary_(vocabulary) {}

  Condition parse() const {
    Condition condition{.text = std::string(text_), .negated = pieces_.operators[0] == "!="};
    if (condition.negated || pieces_.operators[0].starts_with('=')) {
      for (const std::string& item : split(without_enclosure(pieces_.operands[1], "[{", "]}"), ',')) {
        condition.intervals.push_back(value_or_range(item));
      }
      if (condition.intervals.empty()) refuse_condition(text_, "the set is empty");
      return condition;
    }
    Interval interval;
    if (pieces_.is_chain()) bound(interval, pieces_.operators[0], pieces_.operands[0], true);
    bound(interval, pieces_.operators.back(), pieces_.operands.back(), false);
    condition.intervals.push_back(in_order(interval));
    return condition;
  }

 private:
  double value(std::string_view spelling) const {
    const std::string word(without_enclosure(spelling, "'\"", "'\""));
    std::vector<std::string> known;
    for (const Alias& alias : vocabulary_.words) {
      if (to_lower(alias.name) == to_lower(word)) return alias.value;
      known.push_back(alias.name);
    }
    const std::optional<double> number = parse_number(word);
    if (number && !vocabulary_.words_only) return *number;
    const char* kind = vocabulary_.words_only ? "one of " : (known.empty() ? "a number" : "a number, or ");
    refuse_condition(text_, fmt::format("{} is {}{}, not '{}'{}", pieces_.name(), kind, join(known, ", "),
                                        word, suggestion(word, known)));
  }

  double ordered_value(std::string_view spelling) const {
    if (vocabulary_.words_only)
      refuse_condition(text_, fmt::format("{} is text, so use = or !=", pieces_.name()));
    const double number = value(spelling);
    if (std::isnan(number)) refuse_condition(text_, "NaN has no order; use =nan or !=nan");
    return number;
  }

  void bound(Interval& interval, std::string_view sign, std::string_view spelling,
             bool value_is_first) const {
    const bool is_upper = sign.starts_with('<') != value_is_first;
    (is_upper ? interval.high : interval.low) = ordered_value(spelling);
    (is_upper ? interval.high_excluded : interval.low_excluded) = !sign.ends_with('=');
  }

  Interval in_order(const Interval& interval) const {
    if (interval.low > interval.high) refuse_condition(text_, "the range is empty; swap its ends");
    return interval;
  }

  Interval value_or_range(std::string_view item) const {
    const std::string_view separator = item.find(':') != std::string_view::npos ? ":" : "..";
    const std::size_t at = vocabulary_.words_only ? std::string_view::npos : item.find(separator);
    if (at == std::string_view::npos) {
      const double single = value(item);
      return {.low = single, .high = single};
    }
    if (item.find("...") != std::string_view::npos && !item.ends_with("inf")) {
      refuse_condition(text_, "a range has two dots, as in 1..2 or 0.1..0.5");
    }
    const std::string_view low = trim(item.substr(0, at));
    const std::string_view high = trim(item.substr(at + separator.size()));
    return in_order({.low = low.empty() ? -infinity : ordered_value(low),
                     .high = high.empty() ? infinity : ordered_value(high)});
  }

  std::string_view text_;
  Pieces pieces_;
  const Vocabulary& vocabulary_;
};

}  // namespace

bool Interval::contains(double value) const {
  if (std::isnan(low)) return std::isnan(value);
  return (low_excluded ? value > low : value >= low) && (high_excluded ? value < high : value <= high);
}

bool Condition::holds(double value) const {
  for (const Interval& interval : intervals) {
    if (interval.contains(value)) return !negated;
  }
  return negated;
}

std::string condition_name(std::string_view text) { return std::string(cut_at_operators(text).name()); }

Condition parse_condition(std::string_view text, const Vocabulary& vocabulary) {
  return ConditionParser(text, vocabulary).parse();
}

}  // namespace etasweep::query
