#include "cli/commands.hpp"
#include "cli/python.hpp"
#include "installation/resources.hpp"

namespace etasweep::cli {
namespace {

int run_report(const Arguments& given) {
  Arguments arguments = given;
  if (!given.has("jobs")) arguments.options["jobs"] = {resource_directory("jobs")};
  if (given.has("no-run")) {
    arguments.options.erase("no-run");
  } else {
    arguments.options["program"] = {own_executable()};
  }
  hand_over_to_python("report", arguments);
}

}  // namespace

Command report_command() {
  return {
      .name = "report",
      .summary = "Reproduce both papers, and write their figures and claims into one HTML file",
      .options =
          {
              {"output", 'o', "FILE", "the report (default: report.html)"},
              {"archive", 0, "ARCHIVE", "where the results go (default: the report's name with .h5)"},
              {"jobs", 0, "FOLDER", "an edited copy of the example jobs, to use instead of them"},
              {"figures", 0, "FOLDER", "write each figure there too, as PDF and PNG"},
              {"extra", 0, "NAME", "add the heavier figures of this name, which the page lists, or 'all'",
               true},
              {"threads", 0, "N", "the threads to compute on (default: every core)"},
              {"no-run", 0, "", "compute nothing, and report on what the archive holds"},
          },
      .details =
          "Runs the example jobs into one archive, which takes a few minutes. If it is stopped, the same\n"
          "command goes on from there. Each claim stands beside what was measured, with a verdict: holds,\n"
          "fails or undecided. A verdict is a result, and does not change the exit status.\n\n"
          "Examples:\n"
          "  etasweep report -o papers.html --figures figures\n"
          "  mpirun -n 64 etasweep run jobs/*.yaml -o report.h5 && etasweep report --no-run\n",
      .run = run_report,
  };
}

}  // namespace etasweep::cli
