// Tables whose rows are produced on demand, and their text forms.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace etasweep::query {

/// Every cell is a double. In a column of text it is an index into the labels.
struct Column {
  std::string name;
  bool is_result = false;  ///< An aligned table rounds results, but not the values that name a row.
  const std::vector<std::string>* labels = nullptr;

  /// As an aligned table shows it.
  std::string text(double cell) const;
};

using Row = std::span<const double>;

/// Returns false to stop.
using RowVisitor = std::function<bool(Row)>;

struct Table {
  std::vector<Column> columns;
  std::function<void(const RowVisitor&)> for_each_row;  ///< Gives the same rows each time.
};

/// Takes the output piece by piece.
using Sink = std::function<void(std::string_view)>;

/// A table of rows that are all in memory.
Table table_of(std::vector<Column> columns, std::vector<std::vector<double>> rows);

Table first_rows(Table table, std::size_t count);

/// Leaves only the columns at these positions.
void keep_columns(Table& table, const std::vector<std::size_t>& kept);

/// Drops the columns that are the same in all rows, and returns them as "N = 200". Those that are NaN
/// throughout are just dropped. Results stay if none of them varies, or with `keep_results`.
std::vector<std::string> drop_constant_columns(Table& table, bool keep_results = false);

/// RFC 4180, with floats that round-trip. A text that a spreadsheet would run as a formula gets a leading '.
void write_csv(const Table& table, const Sink& sink);

/// An array with an object for each row. NaN is null, and infinity "inf".
void write_json(const Table& table, const Sink& sink);

/// Goes through the rows twice, first for the widths.
void write_aligned(const Table& table, const Sink& sink);

/// The members of a JSON object for one row, without the braces.
std::string json_members(const std::vector<Column>& columns, Row row);

}  // namespace etasweep::query
