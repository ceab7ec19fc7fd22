#include "strategy/adaptation.hpp"

namespace etasweep {

strategy::SearchGoal Adaptation::search_with(std::uint32_t most_runs) const {
  strategy::SearchGoal goal = search.value();
  goal.most_runs = by_theory ? 0 : most_runs;
  if (goal.budget == 0) goal.budget = 100 * std::fmax(most_runs, 10);
  return goal;
}

Placed place(const Study& study, std::size_t unit, std::span<const double> values) {
  const Adaptation& adaptation = *study.adaptation;
  const std::vector<Parameter>& schema = study.header.schema();
  Placed placed{study.points.row(unit), study.engines[unit]};
  for (std::size_t i = 0; i < values.size(); ++i)
    placed.values[find_parameter(schema, adaptation.quest.over[i])] = values[i];
  placed.problem = study.retie(unit, placed.values);
  if (placed.problem) return placed;

  const Model& model = *study.header.model;
  Request request{study.header, Point(schema, placed.values), placed.engine};
  if (request.engine != Engine::none &&
      (!adaptation.names_engine || !model.obstacle(request.engine, request.point).empty()))
    placed.engine = request.engine = best_engine(request);
  if (const std::vector<Problem> problems = model.check(request); !problems.empty())
    placed.problem = problems.front();
  return placed;
}

}  // namespace etasweep
