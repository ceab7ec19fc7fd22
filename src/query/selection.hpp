// The rows and columns of a study that a query asks for.
#pragma once

#include <string>
#include <vector>

#include "archive/notes.hpp"
#include "query/fields.hpp"

namespace etasweep::query {

struct Query {
  std::vector<std::string> where;
  std::vector<std::string> columns;  ///< Empty for the parameters, the time, and each result of that shape.
  std::vector<std::string> sort;     ///< Names, each with a leading '-' to descend.
  bool runs = false;                 ///< A row for each kept run.
};

/// There is a row for each point and time, and for each index of any further axis (run, mode, unit) that a
/// name in the query has. Indices that only pad a point to the size of the largest give no row.
class Selection {
 public:
  /// Throws InputError for an unknown name, or a value that no point has. `fields` must outlive this.
  Selection(Fields& fields, const Query& query);

  /// Its rows are read as they are visited, through this object.
  Table table();

  /// What the user should know about the rows: values that match nothing, and unfinished or noted points.
  /// Throws InputError if there are no rows because no point has a word that a condition asks for.
  std::vector<std::string> remarks();

  /// After `remarks`: the notes of the points that have a row.
  const NoteTally& notes() const { return notes_; }

 private:
  /// A field, and how a row's indices find its value.
  struct Source {
    Field* field = nullptr;
    std::size_t row_axis = 0;
    std::vector<std::size_t> strides;  ///< For each axis of the selection.

    double at(const std::vector<std::size_t>& index) const;
  };

  struct Filter {
    Source source;
    Condition condition;
  };

  void choose_axes(const std::vector<std::string>& names);
  bool spans(const Field& field) const;
  std::vector<std::string> default_columns();
  Source source_of(Field& field) const;
  void add_filter(const std::string& text);
  void match_stored_values(Field& field, Condition& condition);
  std::string no_such_value(const Condition& condition, Field& field, double value) const;
  std::string why_no_rows();
  bool is_padding(const std::vector<std::size_t>& index) const;
  bool next_in_point(std::vector<std::size_t>& index) const;

  /// `visit` gets the indices of each row, and returns false to stop.
  template <class Visitor>
  void scan(Visitor visit);

  Fields& fields_;
  std::vector<std::string> axes_;  ///< The first is point.
  std::vector<std::size_t> extents_;
  std::vector<Source> columns_;  ///< The sort keys come last.
  std::vector<bool> descending_;
  std::vector<Filter> point_filters_;
  std::vector<Filter> row_filters_;
  std::vector<std::vector<Source>>
      padded_;             ///< For each further axis, the results that are NaN in its padding.
  Field* runs_ = nullptr;  ///< Set if run is an axis; it is then the second.
  std::vector<std::string> remarks_;
  NoteTally notes_;
};

}  // namespace etasweep::query
