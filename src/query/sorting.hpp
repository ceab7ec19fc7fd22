// Sorts a table of any length in little memory.
#pragma once

#include <vector>

#include "query/table.hpp"

namespace etasweep::query {

/// Sorts by the table's last columns, one for each entry of `descending`, and drops those columns. Ties keep
/// their order, text goes by the alphabet, and NaN comes last either way. Only the keys stay in memory: the
/// rows of a long table wait in a temporary file.
Table sorted_by_last_columns(const Table& table, const std::vector<bool>& descending);

}  // namespace etasweep::query
