#include "job/expansion.hpp"

#include <algorithm>

namespace etasweep::job {
namespace {

struct Wheel {
  std::size_t column = 0;
  std::size_t size = 0;
  const double* values = nullptr;
  std::size_t position = 0;
};

/// Steps an odometer; false once it has gone all the way round.
bool turn(std::vector<Wheel>& wheels) {
  for (std::size_t i = wheels.size(); i-- > 0;) {
    if (++wheels[i].position < wheels[i].size) return true;
    wheels[i].position = 0;
  }
  return false;
}

/// What one case says of each parameter.
struct CaseAxes {
  std::vector<double> fixed;
  std::vector<Ties::Rule> rules;
  std::vector<const Axis*> axes;
  std::vector<Wheel> alternatives;  // Of the axes with formulas: each formula, and then all the numbers.
};

CaseAxes axes_of(const Grid& grid, const Section& one_case, const StudyHeader& header) {
  const std::vector<Parameter>& schema = header.schema();
  CaseAxes given{std::vector(schema.size(), not_a_number), std::vector<Ties::Rule>(schema.size()),
                 std::vector<const Axis*>(schema.size())};
  for (std::size_t i = 0; i < schema.size(); ++i) {
    if (schema[i].is_time || grid.has_array(one_case, schema[i])) continue;
    const Axis* axis = given.axes[i] = grid.axis(one_case, schema[i]);
    if (axis == nullptr) {
      given.fixed[i] = default_of(schema, i, given.fixed);
      given.rules[i].copies_default = !schema[i].default_from.empty();
    } else if (!axis->formulas.empty()) {
      const bool has_numbers = !axis->scalars.empty() || !axis->ranges.empty();
      given.alternatives.push_back({.column = i, .size = axis->formulas.size() + (has_numbers ? 1 : 0)});
    }
  }
  return given;
}

}  // namespace

std::vector<Stretch> expand_cases(
    const Grid& grid, StudyTies& ties, PointTable& points, Problems& problems,
    const std::function<void(const Problem&, const Section&, const std::vector<double>&)>& refuse) {
  std::vector<Stretch> stretches;
  std::map<const Axis*, std::vector<double>> numbers;
  for (const Section& one_case : grid.cases) {
    CaseAxes given = axes_of(grid, one_case, ties.header);
    do {
      for (const Wheel& wheel : given.alternatives) {
        const std::vector<WrittenFormula>& formulas = given.axes[wheel.column]->formulas;
        given.rules[wheel.column].formula =
            wheel.position < formulas.size() ? &formulas[wheel.position] : nullptr;
      }
      std::optional<Ties> ordered = Ties::in_order(ties.header, given.rules, ties.boundaries, problems);
      if (!ordered) continue;
      const Ties& own = ties.ties.emplace_back(std::move(*ordered));
      std::vector<Wheel> wheels;
      for (std::size_t i = 0; i < given.axes.size(); ++i) {
        if (given.axes[i] == nullptr || given.rules[i].formula != nullptr) continue;
        std::vector<double>& values = numbers[given.axes[i]];
        if (values.empty()) values = given.axes[i]->values();
        wheels.push_back({.column = i, .size = values.size(), .values = values.data()});
      }
      std::vector<double> point;
      do {
        point = given.fixed;
        for (const Wheel& wheel : wheels) point[wheel.column] = wheel.values[wheel.position];
        if (const std::optional<Problem> problem = own.complete(point)) {
          refuse(*problem, one_case, point);
        } else {
          points.add(point);
        }
      } while (turn(wheels));
      stretches.push_back({points.size(), &one_case});
    } while (turn(given.alternatives));
    for (const Axis& axis : one_case.axes) numbers.erase(&axis);
  }
  return stretches;
}

}  // namespace etasweep::job
