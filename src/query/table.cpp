#include "query/table.hpp"

#include <algorithm>
#include <charconv>

#include "core/json.hpp"
#include "core/parameter.hpp"
#include "core/text.hpp"

namespace etasweep::query {
namespace {

const std::string& label_of(const Column& column, double cell) {
  return column.labels->at(static_cast<std::size_t>(cell));
}

std::string csv_text(std::string text) {
  if (text.find_first_of("=+-@\t\r") == 0) text.insert(text.begin(), '\'');
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  std::string quoted(1, '"');
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

/// Spells the cells of rows in turn. Most cells repeat the one above, and are then not formatted again.
class RowSpeller {
 public:
  using Spell = std::string (*)(const Column&, double);

  RowSpeller(const std::vector<Column>& columns, Spell spell) : columns_(columns), spell_(spell) {}

  const std::vector<std::string>& operator()(Row row) {
    const bool first = cells_.empty();
    cells_.resize(row.size());
    texts_.resize(row.size());
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (!first && same_value(cells_[i], row[i]) && std::signbit(cells_[i]) == std::signbit(row[i]))
        continue;
      cells_[i] = row[i];
      texts_[i] = spell_(columns_[i], row[i]);
    }
    return texts_;
  }

 private:
  const std::vector<Column>& columns_;
  Spell spell_;
  std::vector<double> cells_;
  std::vector<std::string> texts_;
};

std::string csv_cell(const Column& column, double cell) {
  return column.labels != nullptr ? csv_text(label_of(column, cell)) : format_number(cell);
}

std::string json_member(const Column& column, double cell) {
  return json_text(column.name) + ": " +
         (column.labels != nullptr ? json_text(label_of(column, cell)) : json_number(cell));
}

std::string aligned_cell(const Column& column, double cell) { return column.text(cell); }

std::vector<std::string> names_of(const std::vector<Column>& columns) {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const Column& column : columns) names.push_back(column.name);
  return names;
}

/// In characters, not bytes.
std::size_t width_of(std::string_view text) {
  return std::count_if(text.begin(), text.end(), [](char byte) { return (byte & 0xC0) != 0x80; });
}

/// Text stands to the left and numbers to the right.
std::string aligned_line(const std::vector<Column>& columns, const std::vector<std::size_t>& widths,
                         const std::vector<std::string>& cells) {
  std::string line;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const std::size_t padding = widths[i] - width_of(cells[i]);
    const std::size_t before = columns[i].labels != nullptr ? 0 : padding;
    line.append(before, ' ').append(cells[i]).append(padding - before + 2, ' ');
  }
  line.erase(line.find_last_not_of(' ') + 1);
  return line + '\n';
}

}  // namespace

std::string Column::text(double cell) const {
  if (labels != nullptr) return label_of(*this, cell);
  if (!is_result || !std::isfinite(cell) || (cell == std::floor(cell) && std::abs(cell) < 1e9)) {
    return format_number(cell);
  }
  char digits[32];
  return {digits, std::to_chars(digits, std::end(digits), cell, std::chars_format::general, 6).ptr};
}

Table table_of(std::vector<Column> columns, std::vector<std::vector<double>> rows) {
  return {std::move(columns), [rows = std::move(rows)](const RowVisitor& visit) {
            for (const std::vector<double>& row : rows) {
              if (!visit(row)) return;
            }
          }};
}

Table first_rows(Table table, std::size_t count) {
  table.for_each_row = [count, source = std::move(table.for_each_row)](const RowVisitor& visit) {
    std::size_t seen = 0;
    if (count > 0) source([&](Row row) { return visit(row) && ++seen < count; });
  };
  return table;
}

void keep_columns(Table& table, const std::vector<std::size_t>& kept) {
  std::vector<Column> columns;
  columns.reserve(kept.size());
  for (const std::size_t i : kept) columns.push_back(table.columns[i]);
  table.columns = std::move(columns);
  table.for_each_row = [kept, source = std::move(table.for_each_row)](const RowVisitor& visit) {
    std::vector<double> cells(kept.size());
    source([&](Row row) {
      for (std::size_t i = 0; i < kept.size(); ++i) cells[i] = row[kept[i]];
      return visit(cells);
    });
  };
}

std::vector<std::string> drop_constant_columns(Table& table, bool keep_results) {
  std::vector<double> first;
  std::vector<char> varies(table.columns.size());
  table.for_each_row([&](Row row) {
    if (first.empty()) first.assign(row.begin(), row.end());
    for (std::size_t i = 0; i < row.size(); ++i) varies[i] |= !same_value(row[i], first[i]);
    return true;
  });
  bool a_result_varies = false;
  for (std::size_t i = 0; i < varies.size(); ++i) a_result_varies |= varies[i] && table.columns[i].is_result;

  std::vector<std::size_t> kept;
  std::vector<std::string> constants;
  for (std::size_t i = 0; i < first.size(); ++i) {
    const Column& column = table.columns[i];
    const bool stays = column.is_result && keep_results;
    if (!varies[i] && std::isnan(first[i]) && !stays) continue;
    if (varies[i] || stays || (column.is_result && !a_result_varies)) {
      kept.push_back(i);
    } else {
      constants.push_back(column.name + " = " + column.text(first[i]));
    }
  }
  if (kept.empty()) return {};
  keep_columns(table, kept);
  return constants;
}

void write_csv(const Table& table, const Sink& sink) {
  sink(join(names_of(table.columns), ",") + '\n');
  RowSpeller spell(table.columns, csv_cell);
  table.for_each_row([&](Row row) {
    const std::string line = join(spell(row), ",");
    sink((line.empty() ? "\"\"" : line) + '\n');  // Readers skip a blank line.
    return true;
  });
}

void write_json(const Table& table, const Sink& sink) {
  RowSpeller spell(table.columns, json_member);
  bool first = true;
  table.for_each_row([&](Row row) {
    sink(first ? "[\n{" : ",\n{");
    sink(join(spell(row), ", ") + '}');
    first = false;
    return true;
  });
  sink(first ? "[]\n" : "\n]\n");
}

void write_aligned(const Table& table, const Sink& sink) {
  const std::vector<std::string> names = names_of(table.columns);
  std::vector<std::size_t> widths(names.size());
  const auto widen = [&](const std::vector<std::string>& cells) {
    for (std::size_t i = 0; i < cells.size(); ++i) widths[i] = std::max(widths[i], width_of(cells[i]));
    return true;
  };
  RowSpeller spell(table.columns, aligned_cell);
  widen(names);
  table.for_each_row([&](Row row) { return widen(spell(row)); });
  sink(aligned_line(table.columns, widths, names));
  table.for_each_row([&](Row row) {
    sink(aligned_line(table.columns, widths, spell(row)));
    return true;
  });
}

std::string json_members(const std::vector<Column>& columns, Row row) {
  return join(RowSpeller(columns, json_member)(row), ", ");
}

}  // namespace etasweep::query
