#include "query/comparison_report.hpp"

#include <fmt/core.h>

#include "core/json.hpp"
#include "core/text.hpp"

namespace etasweep::query {
namespace {

using Rows = std::vector<std::vector<double>>;

/// In the order of Verdict.
std::vector<std::string> verdict_names(const std::string& size) {
  return {"nothing to compare", "agrees", "agrees as " + size + " -> inf", "differs at this " + size,
          "differs"};
}

/// The columns and rows of the tables about one study. Rows name a pairing by its position.
class Layouts {
 public:
  explicit Layouts(const Comparison& comparison)
      : coordinates_(comparison.coordinates()), verdicts_(verdict_names(comparison.size())) {
    for (const Pairing& pairing : comparison.pairings()) {
      quantities_.push_back(pairing.quantity);
      theories_.push_back(pairing.theory);
    }
  }

  std::vector<Column> summary_columns() const {
    std::vector<Column> columns = pairing_columns();
    for (const char* name :
         {"values", "mean_z", "rms_z", "max_abs_z", "beyond_3", "limits", "max_abs_z_limit"}) {
      columns.push_back({.name = name, .is_result = true});
    }
    columns.push_back({.name = "verdict", .labels = &verdicts_});
    return columns;
  }

  static std::vector<double> summary_row(double pairing, const Summary& summary) {
    const Tally& values = summary.values;
    const auto count = static_cast<double>(values.count);
    return {pairing,
            pairing,
            count,
            values.sum / count,
            std::sqrt(values.sum_of_squares / count),
            values.largest,
            static_cast<double>(values.beyond_3),
            static_cast<double>(summary.limits.count),
            summary.limits.largest,
            static_cast<double>(summary.verdict())};
  }

  std::vector<Column> score_columns() const {
    std::vector<Column> columns = pairing_columns();
    columns.insert(columns.end(), coordinates_.begin(), coordinates_.end());
    for (const char* name : {"mean", "error", "theory", "z", "power", "sizes"}) {
      columns.push_back({.name = name, .is_result = true});
    }
    return columns;
  }

  static std::vector<double> score_row(double pairing, const Score& score) {
    std::vector<double> row = {pairing, pairing};
    row.insert(row.end(), score.where.begin(), score.where.end());
    row.insert(row.end(), {score.mean, score.error, score.theory, score.z, score.power, score.sizes});
    return row;
  }

 private:
  std::vector<Column> pairing_columns() const {
    return {{.name = "quantity", .labels = &quantities_}, {.name = "against", .labels = &theories_}};
  }

  std::vector<Column> coordinates_;
  std::vector<std::string> verdicts_;
  std::vector<std::string> quantities_;
  std::vector<std::string> theories_;
};

double to_two_decimals(double value) { return std::round(100 * value) / 100 + 0.0; }

/// Keeps the table short: it shows only the coordinates that tell the study's points apart, and no perfect
/// scores.
void write_scores(Comparison& comparison, const Layouts& layouts, Rows rows, bool are_limits,
                  const Sink& sink) {
  std::vector<Column> columns = layouts.score_columns();
  const std::size_t z = columns.size() - 3;
  std::erase_if(rows, [&](const std::vector<double>& row) { return row[z] == 0; });
  if (rows.empty()) return;
  for (std::vector<double>& row : rows) row[z] = to_two_decimals(row[z]);

  std::vector<std::size_t> shown = {1};
  for (std::size_t i = 2; i < (are_limits ? columns.size() : z + 1); ++i) {
    if (columns[i].is_result || comparison.varies(columns[i])) shown.push_back(i);
  }
  Table table = table_of(std::move(columns), std::move(rows));
  keep_columns(table, shown);
  sink(are_limits ? "\nThe worst limits, extrapolated in " + comparison.size() + "^(-power):\n"
                  : "\nThe worst points:\n");
  write_aligned(table, sink);
}

std::string remarks_on(const Summary& summary, const std::string& size) {
  std::vector<std::string> left_out;
  const auto mention = [&](std::size_t count, const char* reason) {
    if (count > 0) left_out.push_back(fmt::format("{} {}", count, reason));
  };
  mention(summary.undefined, "without a finite mean, error or theory");
  mention(summary.partial, "where some runs diverged, were censored or gave no value");
  mention(summary.no_spread, "where all runs give one value and theory another");
  std::string text;
  if (!left_out.empty())
    text = fmt::format("{}: left out {}.\n", summary.pairing.theory, join(left_out, "; "));
  if (summary.verdict() == Verdict::differs_at_this_size) {
    text += fmt::format(
        "{}: theory is for infinite {}; run more sizes to tell a finite-size shift from a disagreement.\n",
        summary.pairing.theory, size);
  }
  return text;
}

std::string json_scores(const Layouts& layouts, double pairing, const std::vector<Score>& scores) {
  const std::vector<Column> columns = layouts.score_columns();
  std::vector<std::string> objects;
  objects.reserve(scores.size());
  for (const Score& score : scores) {
    objects.push_back(
        fmt::format("\n      {{{}}}", json_members(columns, Layouts::score_row(pairing, score))));
  }
  return fmt::format("[{}]", join(objects, ","));
}

}  // namespace

void write_report(Comparison& comparison, std::size_t worst, const Sink& sink) {
  const Layouts layouts(comparison);
  Rows summaries;
  Rows values;
  Rows limits;
  std::string remarks;
  bool has_runs = false;
  for (const Pairing& pairing : comparison.pairings()) {
    const Summary summary = comparison.compare(pairing, worst);
    const auto position = static_cast<double>(summaries.size());
    summaries.push_back(Layouts::summary_row(position, summary));
    for (double& cell : summaries.back()) cell = to_two_decimals(cell);
    for (const Score& score : summary.worst_values) values.push_back(Layouts::score_row(position, score));
    for (const Score& score : summary.worst_limits) limits.push_back(Layouts::score_row(position, score));
    remarks += remarks_on(summary, comparison.size());
    has_runs |= summary.values.count > 0 || !remarks.empty();
  }
  if (!has_runs) {
    sink(fmt::format("Study {}: nothing to compare, since no point here has runs.\n", comparison.study()));
    return;
  }
  sink(fmt::format("Study {}: z = (mean - theory) / error\n", comparison.study()));
  write_aligned(table_of(layouts.summary_columns(), std::move(summaries)), sink);
  sink(remarks);
  write_scores(comparison, layouts, std::move(values), false, sink);
  write_scores(comparison, layouts, std::move(limits), true, sink);
}

void write_report_json(Comparison& comparison, const NoteTally& notes, std::size_t worst, const Sink& sink) {
  const Layouts layouts(comparison);
  std::vector<std::string> objects;
  for (const Pairing& pairing : comparison.pairings()) {
    const Summary summary = comparison.compare(pairing, worst);
    const auto position = static_cast<double>(objects.size());
    objects.push_back(fmt::format(
        "\n    {{{},\n     \"left_out\": {{\"undefined\": {}, \"partial\": {}, \"no_spread\": {}}},"
        "\n     \"worst_values\": {},\n     \"worst_limits\": {}}}",
        json_members(layouts.summary_columns(), Layouts::summary_row(position, summary)), summary.undefined,
        summary.partial, summary.no_spread, json_scores(layouts, position, summary.worst_values),
        json_scores(layouts, position, summary.worst_limits)));
  }
  sink(fmt::format("  {{\"name\": {}, \"quantities\": [{}], \"notes\": {}}}", json_text(comparison.study()),
                   join(objects, ","), notes.json()));
}

void write_scores_csv(Comparison& comparison, const Sink& sink) {
  const Layouts layouts(comparison);
  const auto for_each_score = [&](const RowVisitor& visit) {
    double position = 0;
    for (const Pairing& pairing : comparison.pairings()) {
      comparison.compare(pairing, 0, [&](const Score& score) { visit(Layouts::score_row(position, score)); });
      ++position;
    }
  };
  write_csv({layouts.score_columns(), for_each_score}, sink);
}

}  // namespace etasweep::query
