#include "store/store.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <utility>

#include "core/clock.hpp"
#include "store/access.hpp"
#include "store/merge.hpp"
#include "store/stored_values.hpp"
#include "store/summary.hpp"

namespace etasweep {
namespace {

// Interim publications are this many times further apart than they take, which holds their share near 1%.
constexpr double publishing_pause_ratio = 100;
constexpr double least_publishing_pause = 2;
constexpr double first_publishing_pause = 0.2;

std::vector<Plan> make_plans(const Catalog& catalog, const std::vector<Study>& studies,
                             const std::vector<PlanOptions>& options) {
  std::vector<Plan> plans;
  plans.reserve(studies.size());
  for (std::size_t i = 0; i < studies.size(); ++i)
    plans.push_back(make_plan(catalog, studies[i], options[i]));
  return plans;
}

/// With only the studies that are asked for.
Catalog load_base(const std::string& path, const Models& models, const std::vector<Study>& studies) {
  Catalog base = load_catalog(ArchivePaths(path), models);
  refuse_conflicts(base, studies, path);
  std::erase_if(base.studies, [&](const auto& entry) {
    return std::none_of(studies.begin(), studies.end(),
                        [&](const Study& study) { return study.header.name == entry.first; });
  });
  // The job's quest says which points make up a shard.
  for (const Study& study : studies) {
    const auto found = base.studies.find(study.header.name);
    if (found == base.studies.end() || found->second.quest == quest_of(study)) continue;
    found->second.declare(study.header.declaration());
    found->second.quest = quest_of(study);
    found->second.findings.clear();
  }
  return base;
}

Hash128 hash_of(std::vector<Plan>& plans) {
  std::string hashes;
  for (Plan& plan : plans) {
    const bool overwrite = std::exchange(plan.overwrite, false);
    append_bytes(hashes, hash128(to_bytes(plan)));
    plan.overwrite = overwrite;
  }
  return hash128(hashes);
}

// Two writers that begin one sweep must agree on it, even if neither can see the other's journal yet.
std::string first_id(const ArchivePaths& paths, Hash128 plans) {
  return hash128(std::filesystem::weakly_canonical(std::filesystem::absolute(paths.archive())).string() +
                 plans.hex())
      .hex()
      .substr(0, 16);
}

}  // namespace

Store::Store(const std::string& archive, Models models) : publisher_(archive, std::move(models)) {}

Store::Store(const std::string& archive, Models models, lease::Lease taken)
    : publisher_(archive, std::move(models), std::move(taken)) {}

Store::~Store() { end_background_work(); }

std::vector<PendingPlan> Store::begin(std::vector<Study> studies, const StoreOptions& options,
                                      Invocation invocation) {
  Catalog catalog = publisher_.load();
  std::optional<Catalog> base;
  if (!options.overwrite && !options.base.empty()) base = load_base(options.base, catalog.models, studies);
  std::vector<PlanOptions> planning;
  for (Study& study : studies) {
    if (base) adopt_stored_values(*base, study);
    if (!options.overwrite) adopt_stored_values(catalog, study);
    planning.push_back({.number = static_cast<std::uint32_t>(planning.size()),
                        .more_times = base ? earlier_times(*base, study) : std::vector<double>()});
    keep_shard(study, options.shard);
  }
  const bool overwrite = options.overwrite && !is_stopped_overwrite(catalog, studies);
  for (PlanOptions& each : planning) each.overwrite = overwrite;
  if (!overwrite) refuse_conflicts(catalog, studies, publisher_.paths().archive());
  refuse_foreign_datasets(catalog);
  if (base) {
    if (merge_catalog(catalog, std::move(*base), options.base, options.shard).changed)
      publisher_.publish(std::move(catalog));
    catalog = publisher_.load();
  }
  if (!overwrite) publisher_.spare_if_unchanged(catalog);
  std::vector<Plan> plans = make_plans(catalog, studies, planning);
  Hash128 asked = hash_of(plans);

  // A plan decides which records count. Work done for another job is published before this one's plan can
  // put it aside; going on with the same job needs no such wait.
  const auto is_other_job = [&](const Catalog::JournalFile& journal) {
    return journal.plans && journal.plans != asked;
  };
  if (std::any_of(catalog.journal_files.begin(), catalog.journal_files.end(), is_other_job)) {
    for (const Study& study : studies) {
      if (overwrite) catalog.studies.erase(study.header.name);  // It may be too damaged to copy.
    }
    publisher_.publish(std::move(catalog));
    catalog = publisher_.load();
    plans = make_plans(catalog, studies, planning);
    asked = hash_of(plans);
  }
  invocation.journal = unique_id();
  const std::string archive_id =
      catalog.archive_id.empty() ? first_id(publisher_.paths(), asked) : catalog.archive_id;
  open_journal(catalog, {.archive_id = archive_id, .plans = asked, .invocation = std::move(invocation)},
               plans);
  warnings_ = catalog.warnings;

  std::vector<PendingPlan> pending_plans;
  pending_plans.reserve(plans.size());
  for (std::size_t i = 0; i < plans.size(); ++i)
    pending_plans.push_back(take_up(catalog, std::move(plans[i]), std::move(studies[i])));
  for (const auto& [name, study] : catalog.studies) points_ += study.points.size();
  for (const Catalog::Journal& journal : catalog.journals) unpublished_bytes_ += journal.reader.size();
  return pending_plans;
}

void Store::open_journal(const Catalog& catalog, const Opening& opening, const std::vector<Plan>& plans) {
  std::string frames;
  append_record(frames, RecordKind::opening, opening);
  for (const Plan& plan : plans) append_record(frames, RecordKind::plan, plan);
  const std::string path = publisher_.paths().journal(catalog.invocations.size(), opening.invocation.journal);
  copy_access(publisher_.paths().archive(), journal_.emplace(path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND));
  try {
    publisher_.lock().confirm();
    append(frames);
  } catch (const IoError&) {
    discard_file(path);
    throw;
  }
}

void Store::append(std::string_view frames) {
  publisher_.lock().check();
  journal_.value().write(frames);
  unpublished_bytes_ += frames.size();
  const std::lock_guard lock(mutex_);
  if (!sync_error_.empty()) throw IoError(sync_error_);
}

void Store::start_background_work() {
  syncing_ = std::thread([this] { sync_regularly(); });
  publishing_ = std::thread([this] { publish_regularly(); });
}

bool Store::sleep_unless_closing(double seconds) {
  std::unique_lock lock(mutex_);
  return !wake_.wait_for(lock, std::chrono::duration<double>(seconds), [this] { return closing_.load(); });
}

void Store::warn(const std::string& warning) {
  const std::lock_guard lock(mutex_);
  warnings_.push_back(warning);
}

std::vector<std::string> Store::take_warnings() {
  const std::lock_guard lock(mutex_);
  return std::exchange(warnings_, {});
}

void Store::sync_regularly() {
  try {
    for (bool first = true; sleep_unless_closing(0.5); first = false) {
      journal_->sync();
      if (first) sync_folder_of(journal_->path());
    }
  } catch (const IoError& error) {
    const std::lock_guard lock(mutex_);
    sync_error_ = error.what();
  }
}

void Store::publish_regularly() {
  const Stopwatch since_start;
  double pause = publisher_.paths().archive_exists()
                     ? std::max(least_publishing_pause, publishing_pause_ratio * publishing_seconds())
                     : first_publishing_pause;
  while (sleep_unless_closing(pause)) {
    const Stopwatch publishing;
    try {
      unpublished_bytes_ = 0;
      publisher_.publish(publisher_.load(StopToken(closing_)), journal_->path(), StopToken(closing_));
    } catch (const Stopped&) {
      return;
    } catch (const std::exception& error) {
      warn(std::string("cannot publish for now, so the work stays in the journal: ") + error.what());
    }
    pause = std::max(
        {least_publishing_pause, publishing_pause_ratio * publishing.seconds(), since_start.seconds() / 4});
  }
}

double Store::publishing_seconds() const {
  struct stat archive {};
  if (::stat(publisher_.paths().archive().c_str(), &archive) != 0) archive.st_size = 0;
  return seconds_to_publish(points_,
                            static_cast<double>(archive.st_size) + static_cast<double>(unpublished_bytes_));
}

void Store::end_background_work() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  wake_.notify_all();
  if (syncing_.joinable()) syncing_.join();
  if (publishing_.joinable()) publishing_.join();
}

void Store::close() {
  journal_.value().sync();
  sync_folder_of(journal_->path());
  end_background_work();
}

void Store::publish(StopToken stop) {
  Catalog catalog = publisher_.load(stop);
  const auto& journals = catalog.journal_files;
  if (std::ranges::find(journals, journal_.value().path(), &Catalog::JournalFile::path) == journals.end())
    throw IoError(journal_->path() + " has been removed, or the archive replaced by another");
  publisher_.publish(std::move(catalog), {}, stop);
}

void Store::discard_needless_states() {
  const ArchivePaths& paths = publisher_.paths();
  std::vector<std::string> needless = paths.saved_states();
  if (!needless.empty()) needless = needless_states(publisher_.load(), std::move(needless));
  for (const std::string& name : needless) discard_file(paths.state(name));
  ::rmdir(paths.states().c_str());
}

}  // namespace etasweep
