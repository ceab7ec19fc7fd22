#include "job/points.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "core/text.hpp"
#include "job/expansion.hpp"
#include "job/limits.hpp"
#include "job/network.hpp"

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
    for (const Node* map : {&one_case.node, &one_case.network, &grid_.params.node, &grid_.vars,
                            &grid_.params.network, &root_}) {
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
      fmt::format("the grid has {} points, but the limit {}is {}; its longest axis is {}, with {} values: "
                  "use fewer, or split the job",
                  format_count(total), most < max_points ? "for the memory here " : "", format_count(most),
                  longest_axis->parameter->name, format_count(longest)));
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

/// For each point, the stretch whose case gives it its sampling: the one with the most runs, and among those
/// one that names its engine. `position` is where sorting has put each row of the stretches.
std::vector<std::uint32_t> choose_owners(const std::vector<Stretch>& stretches,
                                         const std::vector<std::uint32_t>& position, const Study& study,
                                         PointProblems& faults) {
  constexpr std::uint32_t unowned = std::numeric_limits<std::uint32_t>::max();
  std::vector<std::uint32_t> owners(study.points.size(), unowned);
  const auto sampling = [&](std::uint32_t index) -> const Sampling& {
    return stretches[index].one_case->sampling;
  };
  const auto rank = [&](std::uint32_t index) {
    return std::pair(sampling(index).runs, sampling(index).engine.has_value());
  };
  const auto for_each_row = [&](auto visit) {
    std::size_t row = 0;
    for (std::uint32_t index = 0; index < stretches.size(); ++index) {
      for (; row < stretches[index].end; ++row) visit(index, position[row]);
    }
  };
  for_each_row([&](std::uint32_t index, std::uint32_t point) {
    if (owners[point] == unowned || rank(index) > rank(owners[point])) owners[point] = index;
  });
  for_each_row([&](std::uint32_t index, std::uint32_t point) {
    if (sampling(index).runs == 0 || rank(index) != rank(owners[point])) return;
    if (sampling(index).engine == sampling(owners[point]).engine) return;
    faults.add({"engine",
                "two cases ask for the same point with different engines, but a study holds a point "
                "once; to compare engines, write a job for each"},
               *stretches[index].one_case, Point(study.header.schema(), study.points.row(point)));
  });
  return owners;
}

/// Notes in the declaration what follows what. Runs know nothing of vars, so to pair them across a var is to
/// pair them across all that follows it.
void declare_ties(const StudyTies& ties, StudyHeader& header) {
  Declaration declared = header.declaration();
  std::vector<Parameter>& schema = declared.parameters;
  std::set<std::string> paired(header.paired.begin(), header.paired.end());
  std::set<std::string> paired_through_vars;
  for (const Ties& each : ties.ties) {
    each.for_each_tie([&](std::size_t tied, std::size_t source) {
      const std::string& name = schema[source].name;
      if (!contains(schema[tied].tied_to, name)) schema[tied].tied_to.push_back(name);
      if ((schema[source].is_var && paired.contains(name)) || paired_through_vars.contains(name))
        paired_through_vars.insert(schema[tied].name);
    });
  }
  paired.merge(paired_through_vars);
  std::erase_if(paired, [&](const std::string& name) { return schema[find_parameter(schema, name)].is_var; });
  header.paired.assign(paired.begin(), paired.end());
  header.own_declaration = std::make_shared<const Declaration>(std::move(declared));
}

}  // namespace

void expand_points(const Node& root, const Grid& grid, std::size_t most_points, Study& study,
                   Problems& problems) {
  const bool points_fit = within_point_limit(grid, study.header, most_points, problems);
  if (!collect_times(grid, most_points, study.header, problems) || !points_fit) return;

  PointProblems faults(root, grid);
  const auto ties = std::make_shared<StudyTies>(study.header);
  study.points = PointTable(study.header.schema().size());
  std::size_t refused = 0;
  const std::vector<Stretch> stretches =
      expand_cases(grid, *ties, study.points, problems,
                   [&](const Problem& problem, const Section& one_case, const std::vector<double>& values) {
                     faults.add(problem, one_case, Point(study.header.schema(), values));
                     ++refused;
                   });
  std::vector<std::uint32_t> owners = choose_owners(stretches, study.points.sort_unique(), study, faults);
  const bool has_own_arrays = find_parameter(study.header.schema(), network_text_name) < study.points.width();
  const Model& model = *study.header.model;
  study.runs.resize(owners.size());
  study.engines.resize(owners.size(), Engine::none);
  for (std::size_t row = 0; row < owners.size(); ++row) {
    const Section& owner = *stretches[owners[row]].one_case;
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
    std::vector<Problem> found = has_own_arrays ? check_own_arrays(request.point) : std::vector<Problem>();
    if (found.empty()) found = model.check(request);
    for (const Problem& problem : found) faults.add(problem, owner, request.point);
  }
  faults.report(owners.size() + refused, problems);
  declare_ties(*ties, study.header);
  if (stretches.size() > 1) study.origins = std::move(owners);
  study.complete = [ties](std::uint32_t origin, std::vector<double>& values) {
    return ties->ties[origin].complete(values);
  };
}

}  // namespace etasweep::job
