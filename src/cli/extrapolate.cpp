// etasweep extrapolate: measured and found values at infinite size.
#include <fmt/core.h>

#include <utility>

#include "cli/commands.hpp"
#include "cli/tables.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "query/limits.hpp"

namespace etasweep::cli {
namespace {

std::optional<double> read_exponent(const Arguments& arguments) {
  const std::optional<std::string> text = arguments.text("exponent");
  if (!text) return std::nullopt;
  if (to_lower(*text) == "free") return not_a_number;
  const std::size_t slash = text->find('/');
  const double exponent =
      parse_number(text->substr(0, slash)).value_or(0) /
      (slash == std::string::npos ? 1 : parse_number(text->substr(slash + 1)).value_or(0));
  if (exponent >= 0.01 && exponent <= 10) return exponent;
  throw InputError(fmt::format(
      "--exponent is '{}', but must be free, or a number from 0.01 to 10 such as 0.5 or 2/3", *text));
}

int run_extrapolate(const Arguments& arguments) {
  const std::string format = arguments.choice("format", {"table", "csv", "json"});
  const query::LimitQuery asked{.over = arguments.text("over").value_or(""),
                                .exponent = read_exponent(arguments),
                                .where = arguments.all("where"),
                                .quantities = split(join(arguments.all("quantity"), ","), ','),
                                .each_size = arguments.has("sizes")};
  const ArchiveReader archive(arguments.operands.front());
  const std::vector<std::string> studies = chosen_studies(archive, arguments, format != "table");

  return write_output([&](const query::Sink& sink) {
    const char* gap = "";
    for_each_study(studies, [&](const std::string& study) {
      const query::Limits limits(archive.study(study), asked);
      std::vector<std::string> notes = limits.notes();
      query::Table table = limits.table();
      if (format == "csv") query::write_csv(table, sink);
      if (format == "json") query::write_json(table, sink);
      if (format == "table") {
        const std::vector<std::string> constants = query::drop_constant_columns(table, true);
        if (!constants.empty()) notes.insert(notes.begin(), "in every row: " + join(constants, ", "));
        if (studies.size() > 1) sink(fmt::format("{}Study {}\n", std::exchange(gap, "\n"), study));
        query::write_aligned(table, sink);
      }
      sink("");
      for (const std::string& note : notes) fmt::print(stderr, "{}\n", note);
    });
  });
}

}  // namespace

Command extrapolate_command() {
  return {
      .name = "extrapolate",
      .summary = "Fit measured or found values against the size, and give their limits",
      .operands = "ARCHIVE",
      .options = {{"study", 0, "NAME", "the study; CSV and JSON need one if there are several"},
                  {"over", 0, "NAME", "the parameter that goes to infinity (default: the model's size)"},
                  {"exponent", 0, "X|free", "fit limit + slope * size^-X (default: the quantity's own law)"},
                  {"where", 0, "COND", "fit only these rows, as in query; may be repeated", true},
                  {"quantity", 0, "A,B", "fit only these", true},
                  {"sizes", 0, "", "a row for each value that is fitted, with the fit's coefficients"},
                  {"format", 0, "table|csv|json", "default: table"}},
      .details =
          "It needs no theory. The column fit is good, poor (chi2 is beyond chance), unsettled (the values\n"
          "do not fix a free exponent) or untested (too few sizes).\n\n"
          "Examples:\n"
          "  etasweep extrapolate batch_boundary.h5\n"
          "  etasweep extrapolate batch_critical.h5 --exponent 2/3 --where 'N>=100' --format csv\n",
      .run = run_extrapolate};
}

}  // namespace etasweep::cli
