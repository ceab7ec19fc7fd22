#include "job/adaptive.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/rounding.hpp"
#include "core/text.hpp"
#include "job/declaring.hpp"
#include "job/goals.hpp"
#include "job/keys.hpp"
#include "strategy/search.hpp"

namespace etasweep::job {
namespace {

// The required ones come first.
const Names& search_keys() {
  static const Names keys = {"over", "from", "to", "for", "spacing", "tolerance", "budget", "scan"};
  return keys;
}

const Node* given(const Node& root, std::string_view key) {
  const Node* node = root.find(key);
  return node != nullptr && !node->is_null() ? node : nullptr;
}

/// The entry that gives the name values, in this map or in those below it; or null.
const Node* entry_for(const Node& node, const std::string& name, bool in_any_case) {
  for (const Node& child : node.children()) {
    if (child.key == name || (in_any_case && match_name(child.key, {name}))) return &child;
    const Node* inner =
        node.is_list() || child.key == "network" ? entry_for(child, name, in_any_case) : nullptr;
    if (inner != nullptr) return inner;
  }
  return nullptr;
}

// A range is refined as the same range with more values would be. A list is halved on a logarithmic scale if
// its values have equal ratios.
std::function<double(double)> between_values(const Axis& axis, const std::vector<double>& values) {
  const bool is_whole = axis.parameter->type == ParameterType::integer;
  const auto last = static_cast<double>(values.size() - 1);
  if (axis.ranges.size() == 1 && axis.count() == last + 1 && axis.scalars.empty()) {
    const bool falls = axis.ranges[0].at(0) > axis.ranges[0].at(1);
    return [=, range = axis.ranges[0]](double steps) {
      const double value = range.at(falls ? last - steps : steps);
      return is_whole ? std::round(value) : value + 0.0;
    };
  }
  bool logarithmic = values.size() > 2;
  for (std::size_t i = 2; i < values.size(); ++i)
    logarithmic = logarithmic && std::abs(values[i] * values[i - 2] / std::pow(values[i - 1], 2) - 1) < 1e-6;
  logarithmic =
      logarithmic || (!axis.ranges.empty() && std::ranges::all_of(axis.ranges, &Range::logarithmic));
  return [=](double steps) {
    const double low = values[static_cast<std::size_t>(steps)];
    const double high = values[static_cast<std::size_t>(std::ceil(steps))];
    const double share = steps - std::floor(steps);
    if (share == 0) return low;
    const double value = logarithmic && low * high > 0 ? rounded(low * std::pow(high / low, share))
                                                       : rounded(low + share * (high - low), low);
    return is_whole ? std::round(value) : value + 0.0;
  };
}

}  // namespace

void AdaptiveReader::add_searched_axis(Node& root, const Models& models) {
  const Node* written = given(root, "search");
  Problems told_later;
  const Model* model = written != nullptr ? find_model(root, models, told_later) : nullptr;
  if (model == nullptr) return;
  const Node search = with_canonical_keys(*written, search_keys(), told_later);
  const Node* over = search.find("over");
  if (over == nullptr || over->text.empty()) return;
  const Node* vars = root.find("vars");
  const bool is_var = vars != nullptr && vars->find(over->text) != nullptr;
  const auto parameter =
      is_var ? std::nullopt : match_name(over->text, parameter_names(model->declaration()));
  const std::string name = parameter.value_or(over->text);
  bool is_used = parameter.has_value();
  for (const char* key : {"params", "vars", "cases", "network"}) {
    const Node* part = root.find(key);
    if (part == nullptr) continue;
    is_used = is_used || mentions(*part, name);
    if (const Node* entry = entry_for(*part, name, parameter && part->key != "vars")) {
      problems_.add(entry->key_place,
                    fmt::format("{} has values here, but the search chooses them; remove it, or "
                                "use 'refine' to start from a grid",
                                name));
      return;
    }
  }
  const Node* from = search.find("from");
  const Node* to = search.find("to");
  if (!is_used || from == nullptr || to == nullptr) return;

  Node entry = parse_number(from->text) > parse_number(to->text) ? *from : *to;
  entry.key = name;
  const std::string key = parameter ? "params" : "vars";
  const Node* existing = given(root, key);
  Node map = existing != nullptr
                 ? *existing
                 : Node{.kind = Node::Kind::map, .place = over->place, .key = key, .key_place = over->place};
  if (!map.is_map()) return;
  map.put(entry);
  root.put(map);
  added_section_ = key;
  added_name_ = name;
}

Node AdaptiveReader::without_searched_axis(Node root) const {
  if (added_name_.empty()) return root;
  Node map = *root.find(added_section_);
  std::vector<Node> entries(map.children().begin(), map.children().end());
  std::erase_if(entries, [&](const Node& entry) { return entry.key == added_name_; });
  map.set_children(std::move(entries));
  root.put(map);
  return root;
}

std::optional<Node> AdaptiveReader::section(const Node& root, const std::string& key, const Names& keys,
                                            std::size_t required) {
  const Node* written = given(root, key);
  if (written == nullptr) return std::nullopt;
  const std::size_t before = problems_.count();
  const Node map = with_canonical_keys(*written, keys, problems_);
  for (const Node& entry : map.is_map() ? map.children() : std::span<const Node>()) {
    if (contains(keys, entry.key) || report_split_number(entry, problems_)) continue;
    problems_.add(entry.key_place, fmt::format("unknown key '{}' in {}{}", excerpt(entry.key), key,
                                               hint_or_list(entry.key, "keys", keys)));
  }
  const Names needed(keys.begin(), keys.begin() + static_cast<std::ptrdiff_t>(required));
  const auto has = [&](const std::string& name) { return map.is_map() && map.find(name) != nullptr; };
  if (problems_.count() == before && !std::ranges::all_of(needed, has))
    problems_.add(map.place, fmt::format("{} must be a map with the keys {}", key, join(needed, ", ")));
  return problems_.count() == before ? std::optional(map) : std::nullopt;
}

const Parameter* AdaptiveReader::parameter_over(const Node& node, const StudyHeader& header) {
  Names names;
  for (const Parameter& parameter : header.schema()) {
    if (parameter.is_number() && !parameter.is_time && parameter.used_by(header.measure))
      names.push_back(parameter.name);
  }
  const std::optional<std::string> name = read_word(node, "'over'", names, problems_);
  if (!name) return nullptr;
  Names& over = adaptation_->quest.over;
  if (contains(over, *name)) problems_.add(node.place, fmt::format("'over' names {} twice", *name));
  over.push_back(*name);
  return &header.schema()[find_parameter(header.schema(), *name)];
}

double AdaptiveReader::whole_number(const Node& map, const char* key, Bounds bounds, double otherwise) {
  const Parameter parameter{
      .name = key, .description = "in " + map.key, .type = ParameterType::integer, .bounds = bounds};
  const Node* node = given(map, key);
  return node != nullptr ? read_value(*node, parameter, problems_).value_or(otherwise) : otherwise;
}

void AdaptiveReader::read_search(const Node& search, const StudyHeader& header) {
  const Parameter* over = parameter_over(*search.find("over"), header);
  const std::optional<ColumnGoal> column =
      read_goal(*search.find("for"), true, header, *adaptation_, problems_);
  if (over == nullptr) return;
  const std::optional<double> from = read_value(*search.find("from"), *over, problems_);
  const std::optional<double> to = read_value(*search.find("to"), *over, problems_);
  const Node* spacing = given(search, "spacing");
  strategy::SearchGoal goal{
      .logarithmic =
          spacing != nullptr && read_word(*spacing, "spacing", {"linear", "log"}, problems_) == "log",
      .whole = over->type == ParameterType::integer,
      .budget = whole_number(search, "budget", {.min = 1, .max = 1e15}, 0)};
  goal.scan = static_cast<std::uint32_t>(whole_number(search, "scan", {.min = 3, .max = 10'000}, goal.scan));
  const Node* written = given(search, "tolerance");
  if (written != nullptr)
    goal.tolerance = read_tolerance(*written, "tolerance", problems_).value_or(strategy::Tolerance());
  if (!from || !to || !column) return;

  goal.from = rounded(std::min(*from, *to));
  goal.to = rounded(std::max(*from, *to));
  const bool avoids_0 = goal.from > 0 || goal.to < 0;
  const double size = std::max(std::abs(goal.from), std::abs(goal.to));
  if (!std::isfinite(*to - *from) || !(goal.to - goal.from > 1e-8 * size)) {
    problems_.add(search.find("to")->place, "the search needs two finite ends that differ");
  } else if (goal.logarithmic && !avoids_0) {
    problems_.add(spacing->place, "the search has log spacing, so it cannot reach or cross 0");
  }
  if (goal.tolerance.amount == 0) goal.tolerance = {avoids_0 ? 0.01 : 0.01 * (goal.to - goal.from), avoids_0};
  const double least = 1e-10 * (avoids_0 ? std::min(std::abs(goal.from), std::abs(goal.to)) : size);
  if (written != nullptr && !goal.tolerance.relative && goal.tolerance.amount < least) {
    problems_.add(written->place,
                  fmt::format("tolerance is {}, but values of {} have 12 digits, so the least is {:g}",
                              written->shown(), over->name, least));
  }
  goal.aim = column->aim;
  goal.level = column->level;
  adaptation_->search = goal;
  ends_.emplace_back(goal.from, goal.to);
  adaptation_->quest.range = fmt::format("{} to {}{}", format_number(goal.from), format_number(goal.to),
                                         goal.logarithmic ? ", log" : "");
}

void AdaptiveReader::read_refinement(const Node& refine, const StudyHeader& header, Grid& grid) {
  constexpr std::size_t most_axes = 4;
  const std::optional<ColumnGoal> column =
      read_goal(*refine.find("by"), false, header, *adaptation_, problems_);
  strategy::RefinementGoal goal{
      .levels = static_cast<int>(whole_number(refine, "levels", {.min = 0, .max = 20}, 3)),
      .level = column ? column->level : 0};
  const Node& over = *refine.find("over");
  if (over.items().empty() || over.items().size() > most_axes)
    return problems_.add(over.place, fmt::format("'over' must name from 1 to {} parameters", most_axes));
  for (const Node& item : over.items()) {
    const Parameter* parameter = parameter_over(item, header);
    if (parameter == nullptr) continue;
    const auto axis = std::ranges::find(grid.params.axes, parameter, &Axis::parameter);
    const bool is_shared = axis != grid.params.axes.end() && axis->formulas.empty() &&
                           std::ranges::all_of(grid.cases, [&](const Section& each) {
                             return grid.axis(each, *parameter) == &*axis;
                           });
    if (is_shared && axis->count() > static_cast<double>(most_points_)) continue;  // Refused for its size.
    const std::vector<double> values = is_shared ? axis->values() : std::vector<double>();
    if (values.size() < 2 || !std::isfinite(values.back() - values.front())) {
      problems_.add(item.place,
                    fmt::format("to be refined, {} needs two or more finite numbers under {}, which no "
                                "case replaces",
                                parameter->name, parameter->is_var ? "vars" : "params"));
      continue;
    }
    goal.sizes.push_back(values.size());
    adaptation_->axes.push_back(between_values(*axis, values));
    ends_.emplace_back(values.front(), values.back());
    axis->scalars = {values.back()};
    axis->ranges.clear();
  }
  adaptation_->refinement = goal;
}

void AdaptiveReader::read(const Node& root, const StudyHeader& header, Grid& grid, std::size_t most_points) {
  const Node* precision = given(root, "precision");
  const Node* search = given(root, "search");
  const Node* refine = given(root, "refine");
  if (precision == nullptr && search == nullptr && refine == nullptr) return;
  most_points_ = most_points;
  adaptation_ = std::make_shared<Adaptation>();
  adaptation_->quest.strategy = search != nullptr ? "search" : (refine != nullptr ? "refine" : "precision");
  adaptation_->names_engine =
      std::ranges::any_of(grid.cases, [](const Section& each) { return each.sampling.engine.has_value(); });
  if (precision != nullptr) read_precision(*precision, header, *adaptation_, problems_);
  if (search != nullptr && refine != nullptr)
    return problems_.add(refine->key_place, "a job has either search or refine; write a job for each");
  if (const auto map = section(root, "search", search_keys(), 4)) read_search(*map, header);
  if (const auto map = section(root, "refine", {"over", "by", "levels"}, 2))
    read_refinement(*map, header, grid);
}

void AdaptiveReader::check_runs(const Node& root, const Study& study) {
  const Adaptation& adaptation = *adaptation_;
  const auto [fewest, most] = std::ranges::minmax(study.runs);
  if (!adaptation.precision.empty() && most < 2) {
    problems_.add(root.find("precision")->key_place,
                  "precision needs 'runs', the most that one point may take; add one such as 'runs: 100000'");
  }
  const Place& place = root.find(adaptation.quest.strategy)->key_place;
  if (!adaptation.quantity.empty() && !adaptation.by_theory && fewest == 0) {
    problems_.add(
        place, fmt::format("'{}' is measured, so every point needs 'runs'; add them, or name a theory column",
                           adaptation.quest.goal));
  } else if (adaptation.search) {
    const strategy::SearchGoal goal = adaptation.search_with(most);
    if (const double first = strategy::scan_runs(goal); first > goal.budget) {
      problems_.add(
          place,
          fmt::format("the search's budget is {} runs, but its first {} probes take {}; raise 'budget'",
                      format_count(goal.budget), goal.scan, format_count(first)));
    }
  }
  if (!adaptation.refinement) return;
  strategy::RefinementGoal goal = *adaptation.refinement;
  const double full = goal.full_size();
  goal.levels = 0;
  const double across = std::pow(full, 1 - 1 / static_cast<double>(goal.sizes.size()));
  const double points =
      static_cast<double>(study.points.size()) * std::max(goal.full_size(), std::min(full, 8 * across));
  if (points > static_cast<double>(most_points_) || full >= 0x1p62) {
    problems_.add(
        place, fmt::format("even a flat boundary would take about {} points, but the limit is {}; use fewer "
                           "levels or values",
                           format_count(std::round(points)), format_count(most_points_)));
  }
}

// Also finds the parameters that move with those of `over`, and whether the runs do.
void AdaptiveReader::check_corners(const Place& where, const Study& study) {
  const std::vector<Parameter>& schema = study.header.schema();
  Quest& quest = adaptation_->quest;
  std::vector<bool> moves(schema.size());
  for (std::size_t unit = 0; unit < study.points.size(); ++unit) {
    const Point upper = study.request(unit).point;
    for (unsigned lowered = 1; lowered < 1U << ends_.size(); ++lowered) {
      std::vector<double> values;
      for (const auto& [low, high] : ends_)
        values.push_back((lowered >> values.size() & 1) != 0 ? low : high);
      const Placed corner = place(study, unit, values);
      const Point point(schema, corner.values);
      if (corner.problem)
        return problems_.add(where, fmt::format("{} (at {})", corner.problem->message, point.identity()));
      for (std::size_t i = 0; i < schema.size(); ++i)
        moves[i] = moves[i] || !same_value(corner.values[i], upper.values()[i]);
      if (!adaptation_->search) continue;
      if (point.identity() == upper.identity())
        return problems_.add(where, fmt::format("{} has no effect at {}", quest.over[0], point.identity()));
      adaptation_->search->shared_noise |= study.header.stream_key(point) == study.header.stream_key(upper);
    }
  }
  quest.moving = quest.over;
  for (std::size_t next = 0; next < quest.moving.size(); ++next) {
    for (std::size_t i = 0; i < schema.size(); ++i) {
      const bool follows = moves[i] || contains(schema[i].tied_to, quest.moving[next]);
      if (follows && !contains(quest.moving, schema[i].name)) quest.moving.push_back(schema[i].name);
    }
  }
}

void AdaptiveReader::finish(const Node& root, Study& study) {
  if (!adaptation_ || problems_.count() > 0 || study.runs.empty()) return;
  study.adaptation = adaptation_;
  check_runs(root, study);
  if (ends_.empty()) return;
  check_corners(root.find(adaptation_->quest.strategy)->key_place, study);
  if (const Parameter* time = study.header.time_parameter()) {
    std::string& range = adaptation_->quest.range;
    range += fmt::format("{}at {} = {}", range.empty() ? "" : ", ", time->name,
                         format_number(study.header.times.back()));
  }
}

}  // namespace etasweep::job
