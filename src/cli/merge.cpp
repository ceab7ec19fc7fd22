#include "store/merge.hpp"

#include <fmt/core.h>

#include "cli/build_info.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/sweep_options.hpp"
#include "core/text.hpp"
#include "models/registry.hpp"
#include "store/publish.hpp"
#include "store/summary.hpp"

namespace etasweep::cli {
namespace {

// A shard knows only its own points, so without it the merged archive would seem complete.
void warn_of_missing_shards(Console& console, const std::vector<std::string>& inputs) {
  std::map<unsigned, std::set<unsigned>> found;
  for (const std::string& input : inputs) {
    if (const std::optional<Shard> shard = shard_named_by(input)) found[shard->count].insert(shard->index);
  }
  for (const auto& [count, indices] : found) {
    if (indices.size() == count) continue;
    unsigned first = 0;
    while (indices.contains(first)) ++first;
    console.warn(
        fmt::format("only {} of {} shards are among the inputs; the first that is missing is shard-{}-of-{}",
                    indices.size(), count, first, count));
  }
}

int merge_archives(const Arguments& arguments) {
  const std::optional<std::string> output = arguments.text("output");
  if (!output) throw InputError("etasweep merge: name the merged archive with -o ARCHIVE");
  allow_many_open_files();  // Every input stays open until the end, and there may be thousands of shards.
  Console console(arguments.has("quiet"));
  Publisher publisher(*output, all_models());
  Catalog catalog = publisher.load();
  refuse_foreign_datasets(catalog);
  std::set<std::size_t> losing_times;
  for (const std::string& input : arguments.operands) {
    Catalog other = load_existing_catalog(ArchivePaths(input), all_models());
    for (const std::string& warning : other.warnings) console.warn(warning);
    losing_times.merge(merge_catalog(catalog, std::move(other), input).losing_times);
  }
  for (const std::size_t index : losing_times) {
    const std::string& path = catalog.archives[index].path();
    const std::string loss =
        fmt::format("{} has points at times that the ensembles which are kept lack", path);
    if (path == publisher.paths().archive()) {
      throw InputError(loss + "; merge into a new archive, or first run their job with all the times");
    }
    console.warn(loss + "; they are NaN in the result until their job is run with all the times");
  }
  warn_of_missing_shards(console, arguments.operands);
  Invocation invocation = this_invocation(arguments.command_line);
  invocation.journal = unique_id();
  catalog.invocation_row(invocation);
  const std::vector<StudySummary> studies = summarise(catalog);
  publisher.publish(std::move(catalog));
  for (const StudySummary& study : studies) {
    console.inform(fmt::format("{}: {} has {} of {} done\n", *output, study.name, study.points_done,
                               counted(study.points, "point")));
  }
  return exit_done;
}

}  // namespace

Command merge_command() {
  return {
      .name = "merge",
      .summary = "Join archives, such as the shards of a job array",
      .operands = "ARCHIVE...",
      .options = {{"output", 'o', "ARCHIVE", "the merged archive; if it exists, it is one more input"},
                  {"quiet", 'q', "", "print only warnings and errors"}},
      .details =
          "Where two archives hold one point, the larger ensemble is kept: runs are never added up, since\n"
          "both begin with the same runs. The inputs are left as they are.\n\n"
          "Example:\n"
          "  etasweep merge phase.shard-*.h5 -o phase.h5\n",
      .run = merge_archives};
}

}  // namespace etasweep::cli
