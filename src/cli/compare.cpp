// etasweep compare: simulation against theory.
#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/tables.hpp"
#include "query/comparison_report.hpp"
#include "query/selection.hpp"

namespace etasweep::cli {
namespace {

int run_compare(const Arguments& arguments) {
  const std::string format = arguments.choice("format", {"table", "csv", "json"});
  const auto worst = static_cast<std::size_t>(arguments.whole_number("worst", 0, 10'000).value_or(3));
  const ArchiveReader archive(arguments.operands.front());
  const std::vector<std::string> studies = chosen_studies(archive, arguments, format == "csv");

  return write_output([&](const query::Sink& sink) {
    bool first = true;
    for_each_study(studies, [&](const std::string& study) {
      query::Fields fields(archive.study(study));
      query::Selection selection(fields, {.where = arguments.all("where")});
      const std::vector<std::string> remarks = selection.remarks();
      query::Comparison comparison(fields, arguments.all("where"));
      if (format == "json") {
        sink(first ? "{\"studies\": [\n" : ",\n");
        query::write_report_json(comparison, selection.notes(), worst, sink);
      } else if (format == "csv") {
        query::write_scores_csv(comparison, sink);
      } else {
        sink(first ? "" : "\n");
        query::write_report(comparison, worst, sink);
        if (selection.notes().points() > 0) sink("\nNotes:\n" + selection.notes().lines());
      }
      first = false;
      sink("");
      for (const std::string& remark : remarks) fmt::print(stderr, "{}\n", remark);
    });
    if (format == "json") sink("\n]}\n");
  });
}

}  // namespace

Command compare_command() {
  return {
      .name = "compare",
      .summary = "Hold simulation against theory",
      .operands = "ARCHIVE",
      .options = {{.name = "study",
                   .value = "NAME",
                   .help = "the study; default: all, but CSV holds only one"},
                  {.name = "where",
                   .value = "COND",
                   .help = "compare only these rows, as in query; may be repeated",
                   .repeatable = true},
                  {.name = "worst",
                   .value = "N",
                   .help = "how many points and limits to list for each quantity; default: 3"},
                  {.name = "format",
                   .value = "table|csv|json",
                   .help = "default: table; CSV has every z-score, and limits as N = inf"}},
      .details =
          "For each quantity it gives the z-scores (mean - theory) / error and the worst points. Where "
          "points\n"
          "differ in N alone, it extrapolates to infinite N with the quantity's own power, and scores that\n"
          "limit too, so that a finite-size shift is not taken for a disagreement. The verdicts are:\n"
          "  agrees               no z-score is larger than chance explains (false alarms: 1 in 1000)\n"
          "  agrees as N -> inf   some are, but not those of the limits\n"
          "  differs at this N    some are, at points that have only one size\n"
          "  differs              the limits differ too, or the theory is already that of this N\n"
          "N stands for the model's size, which may be another parameter, such as a width.\n"
          "The exit status is 0 whatever the verdict.\n\n"
          "Examples:\n"
          "  etasweep compare batch_phase.h5\n"
          "  etasweep compare batch_phase.h5 --where 'alpha>1' --format csv > scores.csv\n",
      .run = run_compare};
}

}  // namespace etasweep::cli
