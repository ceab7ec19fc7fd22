#include "job/grid.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/rounding.hpp"
#include "core/text.hpp"
#include "formula/formula.hpp"
#include "job/keys.hpp"

namespace etasweep::job {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool is_digits(std::string_view text) {
  return !text.empty() && std::all_of(text.begin(), text.end(), is_digit);
}

/// YAML 1.1 and Python write 10_000.
std::string without_digit_separators(std::string_view text) {
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool separates =
        text[i] == '_' && i > 0 && i + 1 < text.size() && is_digit(text[i - 1]) && is_digit(text[i + 1]);
    if (!separates) plain += text[i];
  }
  return plain;
}

/// The likely remedy for a text that is no value of the parameter.
std::string spelling_hint(const std::string& text, const Parameter& parameter) {
  const std::size_t comma = text.find(',');
  if (comma != std::string::npos && comma > 0 && is_digit(text[comma - 1]) && is_digit(text[comma + 1])) {
    return "; write a point for a decimal comma, no thousands separator, and a list in brackets: [0.5, 1000]";
  }
  if (text.find_first_of(",; ") != std::string::npos) return "; write several values as a list: [a, b]";
  if (text.find(':') != std::string::npos || text.find("..") != std::string::npos) {
    return "; write a range as {from: 1, to: 2, count: 11}";
  }
  if (text.find_first_of("/*^%") != std::string::npos) return "; write it out, as in 0.25 or 1e4";
  Names words = parameter.choices;
  for (const Alias& alias : parameter.aliases) words.push_back(alias.name);
  return suggestion(text, words);
}

std::string must_be(const Parameter& parameter) {
  return fmt::format("but {} ({}) must be {}", parameter.name, parameter.description,
                     parameter.requirement());
}

constexpr double most_formulas_in_a_range = 10'000;

/// The scalar with the value of its formula, which has no names, in place of the text.
Node worked_out(Node node, const Parameter& parameter) {
  const double value = Formula(node.text).rounded_value({});
  node.text = format_number(parameter.type == ParameterType::integer ? std::round(value) : value);
  return node;
}

/// Reads the `from`, `to`, `count` or `step` of a range.
class RangeReader {
 public:
  RangeReader(const Node& node, const Parameter& parameter, Problems& problems)
      : node_(with_canonical_keys(node, keys(), problems)), parameter_(parameter), problems_(problems) {}

  void add_to(Axis& axis, const FormulaReader& formulas) {
    const std::size_t before = problems_.count();
    if (!has_right_keys()) return;
    bool varies = false;
    for (const char* key : {"from", "to", "count", "step"}) {
      const Node* entry = node_.find(key);
      if (entry == nullptr || !formulas.is_formula(*entry, parameter_)) continue;
      const std::optional<Names> names = formulas.check(*entry, parameter_);
      if (names && names->empty()) node_.put(worked_out(*entry, {}));
      varies = varies || (names && !names->empty());
    }
    if (problems_.count() != before) return;
    if (varies) {
      add_formulas(axis, formulas);
    } else if (const std::optional<Range> range = read()) {
      axis.ranges.push_back(*range);
    }
  }

 private:
  bool is_logarithmic() {
    const Node* spacing = node_.find("spacing");
    return spacing != nullptr && read_word(*spacing, "spacing", {"linear", "log"}, problems_) == "log";
  }

  /// Where the ends differ from point to point, each value is a formula of its own.
  void add_formulas(Axis& axis, const FormulaReader& formulas) {
    const Node* size = node_.find("count");
    const double count = size != nullptr ? parse_number(size->text).value_or(0) : 0;
    if (!(count >= 2 && count <= most_formulas_in_a_range) || count != std::floor(count)) {
      report("count", fmt::format("has a formula with names, and so needs a count, from 2 to {}",
                                  format_count(most_formulas_in_a_range)));
      return;
    }
    const auto end = [&](const char* key) {
      const std::string& text = node_.find(key)->text;
      const std::optional<double> value = parameter_.parse(without_digit_separators(text));
      return value ? format_number(*value) : text;
    };
    const std::string form =
        is_logarithmic() ? "({0})*(({1})/({0}))^({2}/{3})" : "({0}) + (({1}) - ({0}))*{2}/{3}";
    for (int i = 0; i < count; ++i) {
      const Node item{.kind = Node::Kind::scalar,
                      .place = node_.place,
                      .text = fmt::format(fmt::runtime(form), end("from"), end("to"), i, count - 1)};
      if (i == 0 && !formulas.check(item, parameter_)) return;
      axis.formulas.push_back({item.text, item.place});
    }
  }

  std::optional<Range> read() {
    const std::size_t before = problems_.count();
    const double from = number("from");
    const double to = number("to");
    const bool by_count = node_.find("count") != nullptr;
    const double size = number(by_count ? "count" : "step");
    const bool logarithmic = is_logarithmic();
    if (problems_.count() != before) return std::nullopt;

    const Range range =
        by_count ? counted_range(from, to, rounded(size), logarithmic) : stepped_range(from, to, size);
    if (logarithmic && !by_count)
      report("step", "has a step and log spacing; give a count instead of the step");
    if (problems_.count() == before) check_ends(range);
    return problems_.count() == before ? std::optional(range) : std::nullopt;
  }

  static const Names& keys() {
    static const Names names = {"from", "to", "count", "step", "spacing"};
    return names;
  }

  void report(std::string_view key, const std::string& fault) {
    const Node* entry = node_.find(key);
    problems_.add(entry != nullptr ? entry->place : node_.place,
                  fmt::format("the range of {} {}", parameter_.name, fault));
  }

  bool has_right_keys() {
    const std::size_t before = problems_.count();
    for (const Node& entry : node_.children()) {
      if (contains(keys(), entry.key) || report_split_number(entry, problems_)) continue;
      problems_.add(entry.key_place, fmt::format("unknown key '{}' in the range of {}{}", excerpt(entry.key),
                                                 parameter_.name, hint_or_list(entry.key, "keys", keys())));
    }
    if (problems_.count() != before) return false;
    const auto has = [&](std::string_view key) { return node_.find(key) != nullptr; };
    if (has("count") && has("step")) report("step", "has both count and step; keep one of them");
    if (!has("from") || !has("to") || (!has("count") && !has("step"))) {
      report("", "needs from, to, and either count or step, as in {from: 1, to: 2, count: 11}");
    }
    return problems_.count() == before;
  }

  double number(std::string_view key) {
    const Node& entry = *node_.find(key);
    const std::string text = without_digit_separators(entry.text);
    const std::optional<double> value =
        key == "from" || key == "to" ? parameter_.parse(text) : parse_number(text);
    if (value && std::isfinite(*value)) return *value;
    const bool infinite = value && std::isinf(*value) && parameter_.bounds.infinity_allowed;
    report(key,
           fmt::format("has '{}' {}, but needs a finite number{}", key, entry.shown(),
                       infinite ? "; list .inf beside the range: [{...}, .inf]" : spelling_hint(text, {})));
    return not_a_number;
  }

  Range counted_range(double from, double to, double count, bool logarithmic) {
    if (count < 1 || count != std::floor(count)) {
      report("count",
             fmt::format("has count {}, but needs a whole number of at least 1", format_number(count)));
    } else if (count == 1 && from != to) {
      report("count", "has count 1, but includes both of its ends; raise the count, or give a single value");
    }
    if (logarithmic && (from == 0 || to == 0 || (from < 0) != (to < 0))) {
      report("spacing", "has log spacing, so it cannot reach or cross 0; list 0 beside it: [0, {...}]");
    }
    const double width = logarithmic ? std::log(to / from) : to - from;
    return {.from = from,
            .step = count > 1 ? width / (count - 1) : 0,
            .count = count,
            .logarithmic = logarithmic};
  }

  Range stepped_range(double from, double to, double step) {
    if (step == 0) {
      report("step", "has step 0; give a step that leads from 'from' to 'to'");
      return {};
    }
    if (from != to && (to < from) != (step < 0)) {
      report("step",
             fmt::format("goes from {} to {}, so its step {} has the wrong sign; write step: {}",
                         format_number(from), format_number(to), format_number(step), format_number(-step)));
    }
    // The end counts as reached if only rounding keeps the steps short of it.
    const double slack = std::min(0.5, 1e-12 * std::max(std::abs(from), std::abs(to)) / std::abs(step));
    return {.from = from, .step = step, .count = std::floor((to - from) / step + slack) + 1};
  }

  /// A range is monotonic, so its ends stand for all of it.
  void check_ends(const Range& range) {
    if (!std::isfinite(range.count)) return;  // Refused for its size.
    for (const auto& [key, index] : {std::pair("from", 0.0), std::pair("to", range.count - 1)}) {
      const double exact = range.at(index);
      const double value = parameter_.type == ParameterType::integer ? std::round(exact) : exact;
      if (parameter_.accepts(value) && std::isfinite(value)) continue;
      report(key, fmt::format("includes {}, {}", format_number(value), must_be(parameter_)));
    }
  }

  Node node_;
  const Parameter& parameter_;
  Problems& problems_;
};

/// The numbers that a list spells out, as rounding takes them.
class WrittenNumbers {
 public:
  WrittenNumbers(const Node& list, const Parameter& parameter) : parameter_(parameter) {
    for (const Node& item : list.items()) levels_.push_back(number_in(item));
    levels_ = finite_levels(std::move(levels_));
  }

  /// Empty unless the item is such a number, and the parameter accepts it once it is rounded.
  std::optional<double> meant_by(const Node& item) const {
    const double value = number_in(item);
    const bool is_exact = value == std::floor(value) && std::abs(value) <= 0x1p53;
    const double meant = is_exact ? value : rounded_among(value, levels_);
    return parameter_.accepts(meant) ? std::optional(meant) : std::nullopt;
  }

 private:
  double number_in(const Node& item) const {
    if (!parameter_.is_number()) return not_a_number;
    return parse_number(without_digit_separators(item.text)).value_or(not_a_number);
  }

  const Parameter& parameter_;
  std::vector<double> levels_;
};

}  // namespace

double Range::at(double index) const {
  return logarithmic ? rounded(from * std::exp(index * step)) : rounded(from + index * step, from);
}

double Axis::count() const {
  auto total = static_cast<double>(scalars.size() + formulas.size());
  for (const Range& range : ranges) total += range.count;
  return total;
}

std::vector<double> Axis::values() const {
  std::vector<double> all = scalars;
  all.reserve(static_cast<std::size_t>(count()));
  for (const Range& range : ranges) {
    for (std::size_t i = 0; i < static_cast<std::size_t>(range.count); ++i) {
      const double value = range.at(static_cast<double>(i));
      all.push_back(parameter->type == ParameterType::integer ? std::round(value) : value);
    }
  }
  for (double& value : all) value += 0.0;  // -0 + 0 is +0.
  if (!std::is_sorted(all.begin(), all.end(), value_before)) std::sort(all.begin(), all.end(), value_before);
  all.erase(std::unique(all.begin(), all.end(), same_value), all.end());
  return all;
}

std::optional<double> read_value(const Node& node, const Parameter& parameter, Problems& problems) {
  if (node.text.empty()) {
    problems.add(node.place, fmt::format("{} is {}, {}", parameter.name, node.shown(), must_be(parameter)));
    return std::nullopt;
  }
  const std::optional<double> value = parameter.parse(without_digit_separators(node.text));
  const bool is_alias =
      value && parameter.type != ParameterType::choice && !parse_number(node.text) && std::isnan(*value);
  if (value && (is_alias || parameter.accepts(*value))) return value;
  if (value && parameter.accepts(rounded(*value))) return rounded(*value);
  std::string hint = value ? "" : spelling_hint(node.text, parameter);
  if (value && std::isnan(*value)) hint = "; NaN is not a value";
  problems.add(node.place,
               fmt::format("{} = {}, {}{}", parameter.name, excerpt(node.text), must_be(parameter), hint));
  return std::nullopt;
}

// [1,2,3] and [1, 2, 3] are plain lists. But where the commas differ, or where digits such as 05 or 000
// follow one, a comma with no space after it is more likely part of a number.
bool report_decimal_commas(const Node& list, std::string_view name, Problems& problems) {
  const std::span<const Node> items = list.children();
  const Node* suspect = nullptr;
  bool spaced = false;
  bool leading_zero = false;
  for (std::size_t i = 0; i + 1 < items.size(); ++i) {
    const Node& left = items[i];
    const Node& right = items[i + 1];
    if (left.text.find('.') != std::string::npos || right.text.find('.') != std::string::npos) return false;
    if (left.place.line != right.place.line || !left.is_scalar()) continue;
    const bool tight = right.place.column == left.place.column + static_cast<int>(left.text.size()) + 1;
    spaced |= !tight && parse_number(left.text) && parse_number(right.text);
    if (!tight || left.text.empty() || !is_digit(left.text.back()) || !is_digits(right.text)) continue;
    leading_zero |= right.text.size() > 1 && right.text[0] == '0';
    if (suspect == nullptr) suspect = &left;
  }
  if (suspect == nullptr || (!spaced && !leading_zero)) return false;
  problems.add(suspect->place,
               fmt::format("in the list of {0}, '{1},{2}' may hold a decimal comma or a thousands separator; "
                           "write {1}.{2} or {1}{2} for one value, or '{1}, {2}' for two",
                           name, excerpt(suspect->text), excerpt(std::next(suspect)->text)));
  return true;
}

void read_scalar(const Node& node, const FormulaReader& formulas, Axis& axis, Problems& problems) {
  const Parameter& parameter = *axis.parameter;
  std::optional<double> value;
  if (!node.text.empty() &&
      (parameter.type == ParameterType::text || parameter.type == ParameterType::file)) {
    value = parameter.parse(node.text);  // One that could not be learnt has been reported.
  } else if (!formulas.is_formula(node, parameter)) {
    value = read_value(node, parameter, problems);
  } else if (const std::optional<Names> names = formulas.check(node, parameter); names && names->empty()) {
    value = read_value(worked_out(node, parameter), parameter, problems);
  } else if (names) {
    axis.formulas.push_back({node.text, node.place});
  }
  if (value) axis.scalars.push_back(*value);
}

Axis read_axis(const Node& node, const Parameter& parameter, const FormulaReader& formulas,
               Problems& problems) {
  Axis axis{.parameter = &parameter, .place = node.key_place};
  if (node.is_list() && report_decimal_commas(node, parameter.name, problems)) return axis;
  if (node.items().empty()) {
    problems.add(node.place, fmt::format("{} is an empty list, which leaves no points; give it a value, or "
                                         "remove the key",
                                         parameter.name));
  }
  const WrittenNumbers numbers(node, parameter);
  for (const Node& item : node.items()) {
    if (item.is_list()) {
      problems.add(item.place, fmt::format("{} has a list within a list; {}", parameter.name,
                                           parameter.network == NetworkShape::none
                                               ? "write one flat list of values and ranges"
                                               : "a whole vector or matrix goes under 'network:'"));
      break;
    }
    if (item.is_map() && parameter.is_number()) {
      RangeReader(item, parameter, problems).add_to(axis, formulas);
    } else if (const std::optional<double> number = numbers.meant_by(item)) {
      axis.scalars.push_back(*number);
    } else {
      read_scalar(item, formulas, axis, problems);
    }
  }
  return axis;
}

}  // namespace etasweep::job
