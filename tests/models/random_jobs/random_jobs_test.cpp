// Random valid jobs of every model, drawn from its declaration alone: none may fail, and no theory value may
// be NaN without a reason.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <future>
#include <map>
#include <random>

#include "core/text.hpp"
#include "job/job.hpp"
#include "models/registry.hpp"
#include "support/catch.hpp"

namespace etasweep {
namespace {

using Words = std::vector<std::string>;

/// The engine's sequence is fixed by the standard, unlike that of the distributions.
class JobDrawer {
 public:
  JobDrawer(const Declaration& model, const Measure& measure, std::uint64_t seed)
      : model_(model), measure_(measure), engine_(seed + hash64(model.name + measure.name)) {}

  /// On one line. It need not be valid.
  std::string draw() {
    const double share = pick({0.1, 0.2, 0.4});
    Words entries;
    for (const Parameter& parameter : model_.parameters) {
      if (!parameter.used_by(measure_.name) || parameter.type == ParameterType::file) continue;
      const bool is_size = with_custom(parameter.notation, parameter.name).role == Role::size;
      if (parameter.is_time) {
        entries.push_back(
            fmt::format("{}: [0, {}, {}]", parameter.name, value_of(parameter), value_of(parameter)));
      } else if (is_size && chance(0.8)) {
        entries.push_back(fmt::format("{}: {}", parameter.name, pick({1, 2, 5, 12, 30, 100})));
      } else if (parameter.required || chance(share)) {
        entries.push_back(fmt::format("{}: {}", parameter.name, value_of(parameter)));
      }
    }
    Words kept;
    for (const Quantity& quantity : measure_.quantities) {
      if (!quantity.keep.empty() && chance(0.1)) kept.push_back(quantity.keep);
    }
    return fmt::format("{{model: {}, measure: {}, runs: {}, engine: {}, keep: [{}], params: {{{}}}}}",
                       model_.name, measure_.name, pick({0, 2}),
                       chance(0.7) ? "auto" : pick(model_.engines).name, join(kept, ", "),
                       join(entries, ", "));
  }

 private:
  bool chance(double probability) { return static_cast<double>(engine_() >> 11) * 0x1p-53 < probability; }

  template <class T>
  T pick(const std::vector<T>& options) {
    return options[engine_() % options.size()];
  }
  double pick(std::initializer_list<double> options) { return pick(std::vector(options)); }

  /// Mostly ordinary values, and now and then a bound, a word or an extreme.
  std::string value_of(const Parameter& parameter) {
    if (!parameter.is_number()) return parameter.choices.empty() ? "1" : "'" + pick(parameter.choices) + "'";
    if (!parameter.aliases.empty() && chance(0.5)) return pick(parameter.aliases).name;
    for (int attempt = 0; attempt < 100; ++attempt) {
      double value = pick({0, 0.01, 0.05, 0.1, 0.3, 0.5, 0.9, 1, 1, 1.5, 2, 2, 3, 4, 10, 40});
      if (chance(0.05))
        value = pick({parameter.bounds.min, parameter.bounds.max, infinity, 1e-9, 1e6, 1e300});
      if (chance(0.15)) value = -value;
      if (parameter.accepts(value)) return format_number(value);
    }
    return format_number(parameter.bounds.min);
  }

  const Declaration& model_;
  const Measure& measure_;
  std::mt19937_64 engine_;
};

/// False if it takes far longer than its estimate, which is no concern of this test.
bool compute_theory(const Request& request, Values& theory) {
  std::atomic<bool> stop = false;
  auto work =
      std::async(std::launch::async, [&] { request.study.model->theory(request, theory, StopToken(stop)); });
  stop = work.wait_for(std::chrono::seconds(2)) == std::future_status::timeout;
  try {
    work.get();
    return true;
  } catch (const Stopped&) {
    return false;
  }
}

/// What is wrong with the job's one point; empty if nothing is.
std::string fault_of(const Study& study) {
  const Model& model = *study.header.model;
  const Request request = study.request(0);
  try {
    const std::uint32_t count = std::min(study.runs[0], model.cost(request).group);
    Values runs(study.header.run_layout(request.point), count);
    const auto simulation = count > 0 ? model.simulate(request, 0, count) : nullptr;
    for (int slice = 0; simulation && slice < 4 && !simulation->advance(runs);) ++slice;

    Values theory(study.header.theory_layout(request.point), 1);
    if (!compute_theory(request, theory)) return {};
    if (!theory.notes().empty() || !model.notice({study.header, request.point}).empty()) return {};
    Words missing;
    for (const Slot& slot : theory.layout().slots()) {
      if (std::ranges::any_of(theory.of(slot.quantity->name), [](double value) { return std::isnan(value); }))
        missing.push_back(slot.quantity->theory_column());
    }
    return missing.empty() ? "" : "no reason for NaN in " + join(missing, ", ");
  } catch (const std::exception& error) {
    return std::string("failed: ") + error.what();
  }
}

std::optional<Study> cheap_valid_study(const std::string& job, double most_seconds) {
  try {
    Study study = read_job_text(job, "random.yaml", all_models());
    const Cost cost = study.header.model->cost(study.request(0));
    const double seconds = cost.theory_seconds + (study.runs[0] > 0 ? cost.run_seconds * cost.group : 0);
    if (seconds <= most_seconds && cost.memory_bytes < 2e8) return study;
  } catch (const InputError&) {
    return std::nullopt;
  }
  return std::nullopt;
}

void check_random_jobs(std::uint64_t seed, int jobs, double most_seconds) {
  for (const Model* model : all_models().built_in()) {
    for (const Measure& measure : model->declaration().measures) {
      JobDrawer drawer(model->declaration(), measure, seed);
      std::map<std::string, Words> jobs_by_fault;
      int valid = 0;
      for (int attempt = 0; valid < jobs && attempt < 200 * jobs; ++attempt) {
        const std::string job = drawer.draw();
        INFO(job);
        const std::optional<Study> study = cheap_valid_study(job, most_seconds);
        if (!study) continue;
        ++valid;
        if (const std::string fault = fault_of(*study); !fault.empty()) jobs_by_fault[fault].push_back(job);
      }
      INFO(model->declaration().name << " " << measure.name);
      CHECK(valid == jobs);
      for (auto& [fault, examples] : jobs_by_fault) {
        const std::size_t count = examples.size();
        std::ranges::sort(examples, {}, &std::string::size);
        examples.resize(std::min<std::size_t>(count, 3));
        FAIL_CHECK(fault << ", in " << counted(count, "job") << ", such as\n" << join(examples, "\n"));
      }
    }
  }
}

TEST_CASE("property: a random valid job neither fails nor leaves a NaN without a reason") {
  check_random_jobs(0, 20, 0.005);
}

TEST_CASE("property: nor does one of many more, and dearer", "[.slow]") { check_random_jobs(1, 300, 0.05); }

}  // namespace
}  // namespace etasweep
