#include "support/point_study.hpp"

#include <algorithm>

namespace etasweep::testing {

namespace {

std::shared_ptr<const Declaration> with_texts(Declaration declared, const Settings& settings) {
  for (Parameter& parameter : declared.parameters) {
    const auto given =
        settings.find(settings.contains(parameter.name) ? parameter.name : parameter.default_from);
    const bool learns = parameter.type == ParameterType::text || parameter.type == ParameterType::file;
    if (learns && given != settings.end()) parameter.learn(given->second);
  }
  // Values point into the declaration, and may outlive a temporary PointStudy.
  static std::vector<std::shared_ptr<const Declaration>> kept;
  return kept.emplace_back(std::make_shared<const Declaration>(std::move(declared)));
}

}  // namespace

Point make_point(const Model& model, const Settings& settings) {
  return make_point(model.declaration().parameters, settings);
}

Point make_point(const std::vector<Parameter>& schema, const Settings& settings) {
  for (const auto& setting : settings) {
    require(find_parameter(schema, setting.first) < schema.size(), "a test sets only declared parameters");
  }
  std::vector<double> values;
  for (std::size_t i = 0; i < schema.size(); ++i) {
    const auto given = settings.find(schema[i].name);
    values.push_back(given == settings.end() ? default_of(schema, i, values)
                                             : schema[i].parse(given->second).value());
  }
  return {schema, values};
}

PointStudy::PointStudy(const Model& model, std::string measure, const Settings& settings,
                       std::vector<double> times)
    : header{.name = "test",
             .model = &model,
             .measure = std::move(measure),
             .times = std::move(times),
             .own_declaration = with_texts(model.declaration(), settings)},
      point(make_point(header.schema(), settings)) {}

Values PointStudy::theory() const {
  Values values(header.theory_layout(point), 1);
  header.model->theory(request(), values, {});
  return values;
}

Values PointStudy::runs(Engine engine, std::uint32_t count, std::uint32_t first_run, bool reload) const {
  const Request asked = request(engine);
  const std::uint32_t group = header.model->cost(asked).group;
  Values all(header.run_layout(point), count);
  for (std::uint32_t done = 0; done < count; done += group) {
    const std::uint32_t size = std::min(group, count - done);
    Values values(all.layout(), size);
    auto simulation = header.model->simulate(asked, first_run + done, size);
    while (!simulation->advance(values)) {
      if (!reload) continue;
      const std::string state = to_bytes(*simulation);
      simulation = header.model->simulate(asked, first_run + done, size);
      Transfer::reading(state)(*simulation);
    }
    std::copy(values.data().begin(), values.data().end(), all.row(done).data());
  }
  return all;
}

}  // namespace etasweep::testing
