// Picks the command, and turns exceptions into messages and exit statuses.
#include <fmt/core.h>
#include <stdio_ext.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <exception>

#include "cli/build_info.hpp"
#include "cli/commands.hpp"
#include "cli/own_models.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "external/library_host.hpp"
#include "external/model_file.hpp"
#include "mpi/world.hpp"
#include "store/archive_paths.hpp"
#include "sweep/isolated_runner.hpp"

namespace etasweep::cli {

const std::vector<Command>& all_commands() {
  static const std::vector<Command> commands = {
      run_command(),   check_command(),  submit_command(),   status_command(),
      merge_command(), query_command(),  compare_command(),  extrapolate_command(),
      plot_command(),  report_command(), describe_command(), schema_command(),
  };
  return commands;
}

namespace {

std::string overview() {
  std::string text =
      "Usage: etasweep COMMAND [ARGUMENT]...\n\n"
      "Exact theory and simulation ensembles of learning dynamics, swept over parameter "
      "grids.\n\nCommands:\n";
  std::size_t width = 0;
  for (const Command& command : all_commands()) width = std::max(width, command.name.size());
  for (const Command& command : all_commands())
    text += fmt::format("  {:{}}  {}\n", command.name, width, command.summary);
  return text +
         "\nExamples:\n"
         "  etasweep run jobs/batch_phase.yaml\n"
         "  etasweep query batch_phase.h5 --where N=200 --columns alpha,eta,unstable_mean\n"
         "  etasweep plot batch_phase.h5 -o phase.png\n\n"
         "'etasweep COMMAND --help' explains a command, and 'etasweep --version' names this build.\n"
         "Exit status: 0 done; 1 a point or I/O failed; 2 bad input; 75 stopped early, run it again.\n";
}

// A command that reads archives begins again if one is replaced under it, unless it has printed something.
int run_on_archives(const Command& command, const Arguments& arguments) {
  int status = exit_done;
  bool again = false;
  read_until_undisturbed(
      std::vector<ArchivePaths>(arguments.operands.begin(), arguments.operands.end()), [&] {
        if (std::exchange(again, true) && ::__fbufsize(stdout) > 0)
          throw IoError("the archive was replaced while it was being read; run the command again");
        status = command.run(arguments);
      });
  return status;
}

int dispatch(std::vector<std::string> words) {
  if (words.size() < 2) throw InputError(std::string(trim(overview())));
  if (words[1] == "help" && words.size() > 2) words = {words[0], words[2], "--help"};
  if (words[1] == "--help" || words[1] == "-h" || words[1] == "help") {
    fmt::print("{}", overview());
    return exit_done;
  }
  if (words[1] == "--version") {
    fmt::print("{}\n", version_text());
    return exit_done;
  }
  if (words[1] == worker_word) {
    serve_parent(usable_models());
    return exit_done;
  }
  if (words[1] == external::serve_word && words.size() == 3) {
    external::serve_library(words[2]);
    return exit_done;
  }
  std::vector<std::string> names;
  for (const Command& command : all_commands()) {
    names.push_back(command.name);
    if (command.name != words[1]) continue;
    const Arguments arguments = parse_arguments(command, words);
    if (!arguments.has("help"))
      return command.operands.starts_with("ARCHIVE") ? run_on_archives(command, arguments)
                                                     : command.run(arguments);
    fmt::print("{}", help_text(command));
    return exit_done;
  }
  const std::string hint = suggestion(words[1], names);
  throw InputError(fmt::format("etasweep: unknown command '{}'{}", words[1],
                               hint.empty() ? "; the commands are " + join(names, ", ") : hint));
}

}  // namespace
}  // namespace etasweep::cli

int main(int argc, char** argv) {
  using namespace etasweep;
  std::signal(SIGXFSZ, SIG_IGN);  // A file size limit is then an error that we can report.
  try {
    const int status = cli::dispatch({argv, argv + argc});
    if (std::fflush(stdout) != 0) throw_system_error("cannot write to standard output");
    return status;
  } catch (const InputError& error) {
    // Every rank sees the same arguments. If the others failed too, the launcher might end rank 0 unheard.
    if (argc > 1 && argv[1] == std::string_view("run") && !mpi::reports_for_all()) return cli::exit_done;
    std::fprintf(stderr, "%s\n", error.what());
    return cli::exit_bad_input;
  } catch (const std::bad_alloc&) {
    std::fputs("etasweep: out of memory; what was stored is safe: allow more, or ask for less at once\n",
               stderr);
    return cli::exit_failed;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "etasweep: %s\n", error.what());
    return cli::exit_failed;
  }
}
