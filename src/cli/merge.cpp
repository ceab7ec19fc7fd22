#include "store/merge.hpp"

#include <fmt/core.h>
#include <sys/resource.h>

#include "cli/build_info.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "core/text.hpp"
#include "models/registry.hpp"
#include "store/publish.hpp"
#include "store/summary.hpp"

namespace etasweep::cli {
namespace {

// Every input stays open until the output is written, and an array may have thousands of shards.
void allow_many_open_files() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

int merge_archives(const Arguments& arguments) {
  const std::optional<std::string> output = arguments.text("output");
  if (!output) throw InputError("etasweep merge: name the merged archive with -o ARCHIVE");
  allow_many_open_files();
  Console console(arguments.has("quiet"));
  Publisher publisher(*output, all_models());
  Catalog catalog = publisher.load();
  for (const std::string& input : arguments.operands) {
    Catalog other = Catalog::load_existing(ArchivePaths(input), all_models());
    for (const std::string& warning : other.warnings) console.warn(warning);
    merge_catalog(catalog, std::move(other), input);
  }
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
