// The examples in the files that a point names.
#pragma once

#include <memory>
#include <span>

#include "core/point.hpp"
#include "data/table.hpp"
#include "models/training/matrix.hpp"

namespace etasweep::data {
class HostArray;
}

namespace etasweep::training {

struct Examples {
  View inputs;  ///< Padded as a PaddedMatrix is.
  std::span<const double> labels;
};

/// The rows of one file, with the label taken out and the inputs standardised. A host holds one copy.
struct DataSet {
  Examples examples;
  Hash128 identity;  ///< Of these numbers.
  std::shared_ptr<const data::HostArray> memory;
};

/// The table that the parameter `data` or `test_data` names. Quick after the first call. This and the next
/// throw InputError if the file here does not hold the numbers that the point stands for.
std::shared_ptr<const data::TableSummary> table_of(const Point& point, std::string_view parameter);

/// Null if the parameter is not given.
std::shared_ptr<const DataSet> load_data_set(const Point& point, std::string_view parameter);

/// The column of the label, in `data` and in `test_data`. Throws InputError if `target` names none.
std::size_t label_column(const Point& point);

}  // namespace etasweep::training
