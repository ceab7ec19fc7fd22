#include "job/points.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "core/text.hpp"
#include "job/limits.hpp"

namespace etasweep::job {
namespace {

/// The problems of single points, gathered by key and wording, whatever numbers they quote.
class PointProblems {
 public:
  PointProblems(const Node& root, const Grid& grid) : root_(root), grid_(grid) {}

  void add(const Problem& problem, const Section& one_case, const Point& point) {
    std::string wording = problem.message;
    std::erase_if(wording, [](char letter) { return (letter >= '+' && letter <= '9') || letter == 'e'; });
    Kind& kind = kinds_[problem.key + ' ' + wording];
    if (kind.points++ > 0) return;
    kind.place = place_of(problem.key, one_case);
    kind.message = problem.message;
    kind.first_point = point.identity();
  }

  void report(std::size_t all_points, Problems& problems) const {
    for (const auto& [wording, kind] : kinds_) {
      std::string where;
      if (kind.points < all_points) {
        where = kind.points == 1
                    ? fmt::format(" (at {})", kind.first_point)
                    : fmt::format(" (at {} points, first {})", format_count(kind.points), kind.first_point);
      }
      problems.add(kind.place, kind.message + where);
    }
  }

 private:
  struct Kind {
    Place place;
    std::string message;
    std::string first_point;
    std::size_t points = 0;
  };

  /// Where the key is given, or else where it would be added.
  Place place_of(const std::string& key, const Section& one_case) const {
    for (const Node* map : {&one_case.node, &grid_.params.node, &grid_.network, &root_}) {
      if (const Node* entry = map->find(key)) return entry->key_place;
    }
    if (one_case.node.is_map()) return one_case.node.place;
    return grid_.params.node.key_place.line > 0 ? grid_.params.node.key_place : root_.place;
  }

  const Node& root_;
  const Grid& grid_;
  std::map<std::string, Kind> kinds_;
};

/// Counts from the unexpanded ranges, so that a refusal is immediate.
bool within_point_limit(const Grid& grid, const StudyHeader& header, std::size_t most, Problems& problems) {
  std::map<const Axis*, double> shared_counts;
  for (const Axis& axis : grid.params.axes) shared_counts[&axis] = axis.count();
  double total = 0;
  double longest = 0;
  const Axis* longest_axis = nullptr;
  for (const Section& one_case : grid.cases) {
    double product = 1;
    for (const Parameter& parameter : header.schema()) {
      const Axis* axis = grid.axis(one_case, parameter);
      if (axis == nullptr || parameter.is_time) continue;
      const double count = shared_counts.contains(axis) ? shared_counts[axis] : axis->count();
      product *= count;
      if (count > longest) std::tie(longest, longest_axis) = std::pair(count, axis);
    }
    total += product;
  }
  if (total <= static_cast<double>(most) || longest_axis == nullptr) return true;
  problems.add(
      longest_axis->place,
      fmt::format("the grid has {} points, but the limit is {}; its longest axis is {}, with {} values: "
                  "use fewer, or split the job",
                  format_count(total), format_count(most), longest_axis->parameter->name,
                  format_count(longest)));
  return false;
}

/// The union of the cases' times. False if there are too many.
bool collect_times(const Grid& grid, std::size_t most, StudyHeader& header, Problems& problems) {
  const Parameter* time = header.time_parameter();
  if (time == nullptr) return true;
  Axis all{.parameter = time};
  std::set<const Axis*> seen;
  for (const Section& one_case : grid.cases) {
    const Axis* axis = grid.axis(one_case, *time);
    if (!seen.insert(axis).second) continue;
    all.place = axis->place;
    all.scalars.insert(all.scalars.end(), axis->scalars.begin(), axis->scalars.end());
    for (const Range& range : axis->ranges) all.ranges.push_back(range);
  }
  // Cases often repeat one another's times, so only their union is held to the limit on times.
  const std::size_t limit = std::min(most, max_times);
  double count = all.count();
  if (count <= static_cast<double>(seen.size() > 1 ? most : limit)) {
    header.times = all.values();
    count = static_cast<double>(header.times.size());
  }
  if (count <= static_cast<double>(limit)) return true;
  problems.add(all.place,
               fmt::format("{} has {} times, but the limit is {}; record fewer, perhaps with spacing: log",
                           time->name, format_count(count), format_count(limit)));
  return false;
}

/// Appends the product of one case's axes, with the last parameter running fastest, which is sorted order.
class CaseExpander {
 public:
  CaseExpander(const Grid& grid, const StudyHeader& header) : grid_(grid), header_(header) {}

  void append(const Section& one_case, PointTable& points) {
    const std::vector<Parameter>& schema = header_.schema();
    std::vector<double> row(schema.size());
    std::vector<Wheel> wheels;
    std::vector<std::pair<std::size_t, std::size_t>> copies;  // Parameters that default to another.
    std::map<const Axis*, std::vector<double>> own_values;
    for (std::size_t i = 0; i < schema.size(); ++i) {
      const Parameter& parameter = schema[i];
      const Axis* axis = grid_.axis(one_case, parameter);
      if (parameter.is_time || header_.shared_array(parameter.name) != nullptr) {
        row[i] = not_a_number;
      } else if (axis != nullptr) {
        std::vector<double>& values =
            (one_case.axis(parameter) != nullptr ? own_values : shared_values_)[axis];
        if (values.empty()) values = axis->values();
        wheels.push_back({.column = i, .values = values});
        row[i] = values.front();
      } else {
        row[i] = default_of(schema, i, row);
        if (!parameter.default_from.empty())
          copies.emplace_back(i, find_parameter(schema, parameter.default_from));
      }
    }
    std::vector<double> point;
    do {
      for (const auto& [to, from] : copies) row[to] = row[from];
      point = row;
      header_.model->normalise(header_.measure, point);
      points.add(point);
    } while (turn(wheels, row));
  }

 private:
  struct Wheel {
    std::size_t column = 0;
    std::span<const double> values;
    std::size_t position = 0;
  };

  /// Steps an odometer; false once it has gone all the way round.
  static bool turn(std::vector<Wheel>& wheels, std::vector<double>& row) {
    for (std::size_t i = wheels.size(); i-- > 0;) {
      Wheel& wheel = wheels[i];
      if (++wheel.position == wheel.values.size()) wheel.position = 0;
      row[wheel.column] = wheel.values[wheel.position];
      if (wheel.position != 0) return true;
    }
    return false;
  }

  const Grid& grid_;
  const StudyHeader& header_;
  std::map<const Axis*, std::vector<double>> shared_values_;
};

/// Fills in the points, and returns for each the case whose sampling it takes: the one with the most runs,
/// and among those one that names its engine.
std::vector<std::uint32_t> merge_cases(const Grid& grid, Study& study, PointProblems& faults) {
  study.points = PointTable(study.header.schema().size());
  CaseExpander expander(grid, study.header);
  std::vector<std::size_t> ends;
  ends.reserve(grid.cases.size());
  for (const Section& one_case : grid.cases) {
    expander.append(one_case, study.points);
    ends.push_back(study.points.size());
  }
  const std::vector<std::uint32_t> position = study.points.sort_unique();

  constexpr std::uint32_t unowned = std::numeric_limits<std::uint32_t>::max();
  std::vector<std::uint32_t> owners(study.points.size(), unowned);
  const auto rank = [&](std::uint32_t index) {
    const Sampling& sampling = grid.cases[index].sampling;
    return std::pair(sampling.runs, sampling.engine.has_value());
  };
  const auto for_each_row = [&](auto visit) {
    std::size_t row = 0;
    for (std::uint32_t index = 0; index < ends.size(); ++index) {
      for (; row < ends[index]; ++row) visit(index, position[row]);
    }
  };
  for_each_row([&](std::uint32_t index, std::uint32_t point) {
    if (owners[point] == unowned || rank(index) > rank(owners[point])) owners[point] = index;
  });
  for_each_row([&](std::uint32_t index, std::uint32_t point) {
    const Sampling& mine = grid.cases[index].sampling;
    if (mine.runs == 0 || rank(index) != rank(owners[point])) return;
    if (mine.engine == grid.cases[owners[point]].sampling.engine) return;
    faults.add({"engine",
                "two cases ask for the same point with different engines, but a study holds a point "
                "once; to compare engines, write a job for each"},
               grid.cases[index], Point(study.header.schema(), study.points.row(point)));
  });
  return owners;
}

}  // namespace

void expand_points(const Node& root, const Grid& grid, std::size_t most_points, Study& study,
                   Problems& problems) {
  const bool points_fit = within_point_limit(grid, study.header, most_points, problems);
  if (!collect_times(grid, most_points, study.header, problems) || !points_fit) return;

  PointProblems faults(root, grid);
  const std::vector<std::uint32_t> owners = merge_cases(grid, study, faults);
  const Model& model = *study.header.model;
  study.runs.resize(owners.size());
  study.engines.resize(owners.size(), Engine::none);
  for (std::size_t row = 0; row < owners.size(); ++row) {
    const Section& owner = grid.cases[owners[row]];
    Request request = study.request(row);
    if (owner.sampling.runs > 0) {
      request.engine = owner.sampling.engine.value_or(best_engine(request));
      if (const std::string obstacle = model.obstacle(request.engine, request.point); !obstacle.empty()) {
        const Declaration& declared = study.header.declaration();
        const Engine asked = std::exchange(request.engine, best_engine(request));
        faults.add({"engine",
                    fmt::format("engine is {}, but {}; use engine: auto or {}", declared.engine_name(asked),
                                obstacle, declared.engine_name(request.engine))},
                   owner, request.point);
      }
    }
    study.runs[row] = owner.sampling.runs;
    study.engines[row] = request.engine;
    for (const Problem& problem : model.check(request)) faults.add(problem, owner, request.point);
  }
  faults.report(owners.size(), problems);
}

}  // namespace etasweep::job
