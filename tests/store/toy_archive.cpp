#include "store/toy_archive.hpp"

#include "store/merge.hpp"
#include "sweep/runner.hpp"
#include "sweep/workload.hpp"

namespace etasweep::testing {

// On one thread, and told that a run takes 10 ms, so that the bundles are small and the same every time.
void ToyArchive::run(const Study& study, const ToyInvocation& invocation) const {
  Store store(paths().archive(), {&model_});
  Workload workload(store.begin({study}, invocation.options, {}), {&model_});
  std::deque<CostedSpan> spans = workload.take_spans();
  for (CostedSpan& span : spans) span.run_seconds = 0.01F;
  Scheduler scheduler(spans, 1);
  const Runner runner({.studies = workload.headers()}, {&model_});
  for (int done = 0; done < invocation.bundles; ++done) {
    Bundle bundle = scheduler.assign(0);
    if (bundle.tasks.empty()) break;
    for (Task& task : bundle.tasks) workload.fill_in(task);
    bundle.budget_seconds = infinity;
    Report report = runner.run(bundle, {});
    for (TaskProgress& task : report.tasks)
      task = {task.runs_done, 1e-6F, 0.01F * static_cast<float>(task.runs_done), task.theory_done,
              task.failed};
    scheduler.report(0, report.tasks);
    store.append(report.frames);
  }
  if (!invocation.publishes) return;
  store.close();
  store.publisher().after_step = invocation.after_step;
  store.publish();
}

void ToyArchive::merge(const std::vector<const ToyArchive*>& inputs) const {
  Publisher publisher(paths().archive(), {&model_});
  Catalog catalog = publisher.load();
  for (const ToyArchive* input : inputs)
    merge_catalog(catalog, load_catalog(input->paths(), {&model_}), "input");
  publisher.publish(std::move(catalog));
}

std::vector<double> ToyArchive::numbers(const std::string& dataset) const {
  return ArchiveReader(paths().archive()).study("toy").dataset(dataset).numbers();
}

std::map<std::string, std::uint64_t> ToyArchive::contents() const {
  const h5::Group group = ArchiveReader(paths().archive()).study("toy").group();
  std::map<std::string, std::uint64_t> hashes;
  for (const std::string& name : group.members()) {
    if (name == "invocation") continue;
    if (group.has_group(name)) {
      hashes[name] = 0;
      continue;
    }
    const h5::Dataset dataset = group.dataset(name);
    hashes[name] = hash64(dataset.is_text() ? to_bytes(dataset.texts()) : to_bytes(dataset.numbers()));
  }
  return hashes;
}

std::map<std::string, std::uint64_t> fresh_contents(const ToyModel& model, const Study& study) {
  const ToyArchive archive(model);
  archive.run(study);
  return archive.contents();
}

}  // namespace etasweep::testing
