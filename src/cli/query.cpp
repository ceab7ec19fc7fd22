// etasweep query: an archive's rows as a table, CSV or JSON.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "cli/commands.hpp"
#include "cli/tables.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "query/selection.hpp"

namespace etasweep::cli {
namespace {

/// The names in all uses of an option, each once.
std::vector<std::string> listed_names(const Arguments& arguments, const std::string& option) {
  std::vector<std::string> names;
  for (const std::string& item : split(join(arguments.all(option), ","), ',')) {
    const std::string name(trim(item));
    if (!name.empty() && std::find(names.begin(), names.end(), name) == names.end()) names.push_back(name);
  }
  if (names.empty() && arguments.has(option)) {
    throw InputError(
        fmt::format("--{0} is empty; give names with commas between, as in --{0} alpha,eta", option));
  }
  return names;
}

/// "scaling: 0 is lazy, 1 is rich", for each column whose numbers have names.
void explain_numbers(query::Fields& fields, const query::Table& table, std::vector<std::string>& remarks) {
  for (const query::Column& column : table.columns) {
    if (column.labels != nullptr) continue;
    std::vector<std::string> meanings;
    for (const auto& [word, value] : fields[column.name].vocabulary().words) {
      if (!std::isnan(value)) meanings.push_back(fmt::format("{} is {}", format_number(value), word));
    }
    if (!meanings.empty()) remarks.push_back(fmt::format("{}: {}", column.name, join(meanings, ", ")));
  }
}

int run_query(const Arguments& arguments) {
  const std::string format = arguments.choice("format", {"table", "csv", "json"});
  const std::optional<long> limit = arguments.whole_number("limit", 0, 1'000'000'000'000);
  const query::Query asked{.where = arguments.all("where"),
                           .columns = listed_names(arguments, "columns"),
                           .sort = listed_names(arguments, "sort"),
                           .runs = arguments.has("runs")};
  const ArchiveReader archive(arguments.operands.front());
  const std::vector<std::string> studies = chosen_studies(archive, arguments, format != "table");

  return write_output([&](const query::Sink& sink) {
    const char* gap = "";
    for_each_study(studies, [&](const std::string& study) {
      query::Fields fields(arguments.has("found") ? archive.study(study).found() : archive.study(study));
      query::Selection selection(fields, asked);
      std::vector<std::string> remarks = selection.remarks();
      query::Table table = limit ? query::first_rows(selection.table(), *limit) : selection.table();
      if (format == "csv") query::write_csv(table, sink);
      if (format == "json") query::write_json(table, sink);
      if (format == "table") {
        const auto constants = asked.columns.empty()
                                   ? query::drop_constant_columns(table, arguments.has("found"))
                                   : std::vector<std::string>();
        if (!constants.empty())
          remarks.insert(remarks.begin(), fmt::format("in every row: {}", join(constants, ", ")));
        explain_numbers(fields, table, remarks);
        if (studies.size() > 1) sink(fmt::format("{}Study {}\n", std::exchange(gap, "\n"), study));
        query::write_aligned(table, sink);
      }
      sink("");
      for (const std::string& remark : remarks) fmt::print(stderr, "{}\n", remark);
    });
  });
}

}  // namespace

Command query_command() {
  return {
      .name = "query",
      .summary = "Print results as a table, CSV or JSON",
      .operands = "ARCHIVE",
      .options =
          {{.name = "study",
            .value = "NAME",
            .help = "the study; CSV and JSON need one if there are several"},
           {.name = "where",
            .value = "COND",
            .help = "keep the rows where this holds; may be repeated",
            .repeatable = true},
           {.name = "columns",
            .value = "A,B",
            .help = "print these columns, in this order",
            .repeatable = true},
           {.name = "sort", .value = "A,-B", .help = "sort by these columns; - descends", .repeatable = true},
           {.name = "limit", .value = "N", .help = "print only the first N rows"},
           {.name = "runs", .help = "a row for each run that keep: [runs] has kept"},
           {.name = "found", .help = "a row for each search, with its result and 95% interval"},
           {.name = "format", .value = "table|csv|json", .help = "default: table"}},
      .details =
          "There is a row for each point and time. A table rounds results to six digits and leaves out the\n"
          "columns that never change; CSV and JSON have every column and every digit.\n\n"
          "Conditions may name any parameter, time or result:\n"
          "  N=200  N!=200  scaling=fast  eg_mean=nan  status=done     a value\n"
          "  N=50,200                                                  a set\n"
          "  alpha=1..2  'alpha>=1'  '0.5<eta<=1'                      a range\n\n"
          "Naming a column with further axes, such as lambda_theory or R_full_mean, gives a row for each of\n"
          "its indices (mode; unit, other_unit, teacher_unit).\n\n"
          "The column note says why a value is NaN, or less than it seems.\n\n"
          "Examples:\n"
          "  etasweep query batch_phase.h5 --where N=200 --where alpha=1..2\n"
          "  etasweep query batch_phase.h5 --columns alpha,eta,rate_mean --sort rate_mean --limit 10\n"
          "  etasweep query batch_phase.h5 --format csv > phase.csv\n",
      .run = run_query};
}

}  // namespace etasweep::cli
