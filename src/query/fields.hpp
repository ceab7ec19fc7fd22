// The datasets of a study as columns of numbers, read a window at a time.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "archive/reader.hpp"
#include "query/condition.hpp"
#include "query/table.hpp"

namespace etasweep::query {

/// One dataset. Text reads as an index into its labels.
class Field {
 public:
  Field(const StudyReader& study, const std::string& name);

  const std::string& name() const { return name_; }
  const std::vector<std::string>& axes() const { return axes_; }
  const h5::Shape& shape() const { return dataset_.shape(); }
  bool is_text() const { return is_text_; }

  /// A parameter, a time or an index, as opposed to what was computed there.
  bool is_coordinate() const { return role_ == "parameter" || role_ == "dimension"; }

  /// Empty if it is absent.
  std::string attribute(const std::string& name) const { return dataset_.text_attribute(name).value_or(""); }

  /// Refers to this field for its labels.
  Column column() const;

  Vocabulary vocabulary();

  /// The value at `offset` within a row of the first axis. Quick when rows are asked for in order.
  double at(std::size_t row, std::size_t offset = 0) {
    if (row - first_row_ >= window_rows_) load(row);
    return window_[(row - first_row_) * row_size_ + offset];
  }

  const std::string& text_at(std::size_t row) { return labels_[static_cast<std::size_t>(at(row))]; }

  /// The distinct values of a field with one axis, sorted.
  std::vector<double> levels();

 private:
  void load(std::size_t row);
  double code_of(const std::string& label);

  std::string name_;
  h5::Dataset dataset_;
  std::string role_;
  std::vector<std::string> axes_;
  bool is_text_;
  std::size_t row_size_;  ///< In the window, which leaves out the padding of kept runs.
  std::optional<h5::Dataset> runs_;
  std::vector<std::string> labels_;
  std::unordered_map<std::string, std::size_t> codes_;
  std::vector<double> window_;
  std::size_t first_row_ = 0;
  std::size_t window_rows_ = 0;
};

/// The fields of one study, each opened when it is first asked for.
class Fields {
 public:
  explicit Fields(StudyReader study);

  const StudyReader& study() const { return study_; }
  bool has(const std::string& name) const;

  /// Throws InputError, with the names that there are, for an unknown one.
  Field& operator[](const std::string& name);

 private:
  StudyReader study_;
  std::vector<std::string> names_;
  std::map<std::string, std::unique_ptr<Field>> opened_;
};

}  // namespace etasweep::query
