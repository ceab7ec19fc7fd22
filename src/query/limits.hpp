// The limits of infinite size of a study's measured or found values.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "query/series.hpp"
#include "query/size_fit.hpp"

namespace etasweep::query {

struct LimitQuery {
  std::string over;                ///< Empty for the study's size.
  std::optional<double> exponent;  ///< NaN to fit it; empty for the quantity's own law, if it has one.
  std::vector<std::string> where;
  std::vector<std::string> quantities;  ///< Empty for all.
  bool each_size = false;               ///< A row for each value that went into a fit.
};

/// A study with a search gives the limits of what it has found, and any other those of its means.
class Limits {
 public:
  /// Throws InputError if nothing has values at two sizes.
  Limits(const StudyReader& study, LimitQuery query);

  /// It refers to this object.
  Table table() const { return table_of(columns_, rows_); }

  /// On fits that are poor or cannot be tested, and values that were left out.
  std::vector<std::string> notes() const;

 private:
  enum class Quality { good, poor, unsettled, untested };

  struct Subject {
    std::string quantity;
    std::string law;  // A `finite_size`.
    std::vector<std::string> columns;
    std::optional<Sample> (*sample)(Row cells) = nullptr;  // From those columns, and without its size.
  };

  std::vector<Subject> means();
  Subject found_value();
  void fit_all(const Subject& subject);
  void fit(const Subject& subject, const std::vector<double>& key, std::vector<Sample> samples);

  LimitQuery query_;
  Fields study_;
  Fields fields_;  // Of the searches, if there are any.
  bool is_search_;
  std::string size_;
  std::vector<std::string> coordinates_;  // The parameters and the time.
  std::vector<std::size_t> shown_;
  std::vector<std::string> quantities_;
  std::vector<Column> columns_;
  std::vector<std::vector<double>> rows_;
  std::map<Quality, std::size_t> counts_;
  std::size_t left_out_ = 0;
};

}  // namespace etasweep::query
