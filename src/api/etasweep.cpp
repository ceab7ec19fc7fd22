#include "etasweep/etasweep.hpp"

#include <algorithm>
#include <functional>
#include <stdexcept>

#include "api/setup.hpp"
#include "core/statistics.hpp"
#include "models/registry.hpp"

namespace etasweep {
namespace {

Array column_of(const Slot& slot, const std::function<double(std::size_t)>& value_at) {
  Array column{.shape = api::shape_of(slot), .values = std::vector<double>(slot.size())};
  for (std::size_t i = 0; i < slot.size(); ++i) column.values[i] = value_at(slot.offset + i);
  return column;
}

Results time_axis(const StudyHeader& study) {
  const Parameter* time = study.time_parameter();
  if (time == nullptr) return {};
  return {{time->name, {.shape = {study.times.size()}, .values = study.times}}};
}

Study study_with_runs(const Setup& setup, std::uint32_t runs, std::uint32_t first_run) {
  if (runs == 0) throw std::invalid_argument("runs is 0, but must be at least 1");
  return api::study_of(setup, std::uint64_t{first_run} + runs);
}

/// Calls `take` with the number and the values of each run in [begin, end), in order.
void for_each_run(const Request& request, std::uint32_t begin, std::uint32_t end,
                  const std::function<void(std::uint32_t, std::span<const double>)>& take) {
  const Model& model = *request.study.model;
  const Layout layout = request.study.run_layout(request.point);
  const std::uint32_t group = model.cost(request).group;
  while (begin < end) {
    const std::uint32_t count = std::min(group, end - begin);
    Values values(layout, count);
    const std::unique_ptr<Simulation> simulation = model.simulate(request, begin, count);
    while (!simulation->advance(values)) {
    }
    for (std::uint32_t i = 0; i < count; ++i) take(begin + i, values.row(i));
    begin += count;
  }
}

}  // namespace

inline namespace v1 {

Results theory(const Setup& setup) {
  const Study study = api::study_of(setup, 0);
  const Request request = study.request(0);
  Values values(study.header.theory_layout(request.point), 1);
  study.header.model->theory(request, values, {});

  Results results = time_axis(study.header);
  for (const Slot& slot : values.layout().slots()) {
    results[slot.quantity->theory_column()] =
        column_of(slot, [&](std::size_t i) { return values.data()[i]; });
  }
  return results;
}

Results ensemble(const Setup& setup, std::uint32_t runs) {
  const Study study = study_with_runs(setup, runs, 0);
  const Request request = study.request(0);
  const bool keep_runs = study.header.keeps("runs");
  RunTree tree;
  for_each_run(request, 0, runs, [&](std::uint32_t run, std::span<const double> values) {
    tree.add_run(run, values, keep_runs);
  });
  const Block block = tree.fold();

  Results results = time_axis(study.header);
  const Layout layout = study.header.run_layout(request.point);
  for (const Slot& slot : layout.slots()) {
    const std::string& name = slot.quantity->name;
    const bool fraction = slot.quantity->ensemble == Ensemble::fraction;
    results[fraction ? name : name + "_mean"] =
        column_of(slot, [&](std::size_t i) { return block.mean_at(i); });
    if (fraction) continue;
    results[name + "_sem"] = column_of(slot, [&](std::size_t i) { return block.sem_at(i); });
    if (keep_runs)
      results[name + "_median"] = column_of(slot, [&](std::size_t i) { return block.median_at(i); });
  }
  return results;
}

Results simulate(const Setup& setup, std::uint32_t runs, std::uint32_t first_run) {
  const Study study = study_with_runs(setup, runs, first_run);
  const Request request = study.request(0);
  const Layout layout = study.header.run_layout(request.point);

  Results results = time_axis(study.header);
  for (const Slot& slot : layout.slots()) {
    Array& array = results[slot.quantity->name];
    array.shape = api::shape_of(slot);
    array.shape.insert(array.shape.begin(), runs);
    array.values.reserve(runs * slot.size());
  }
  for_each_run(request, first_run, first_run + runs, [&](std::uint32_t, std::span<const double> values) {
    for (const Slot& slot : layout.slots()) {
      const auto own = values.subspan(slot.offset, slot.size());
      std::vector<double>& all = results[slot.quantity->name].values;
      all.insert(all.end(), own.begin(), own.end());
    }
  });
  return results;
}

std::map<std::string, std::vector<std::string>> models() {
  std::map<std::string, std::vector<std::string>> names;
  for (const Model* model : all_models().built_in()) {
    const Declaration& declaration = model->declaration();
    for (const Measure& measure : declaration.measures) names[declaration.name].push_back(measure.name);
  }
  return names;
}

std::string version() { return ETASWEEP_API_VERSION; }

}  // namespace v1
}  // namespace etasweep
