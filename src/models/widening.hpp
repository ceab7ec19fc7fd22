// One study under several declarations: those of an older and a newer release, or of jobs with other vars.
#pragma once

#include <string>
#include <vector>

#include "core/point_table.hpp"
#include "models/declaration.hpp"

namespace etasweep {

/// Why points of the two could not be told to be the same; empty if they can.
std::vector<std::string> incompatibilities(const Declaration& older, const Declaration& newer);

/// Whether both are users' models, whose files differ and have not been declared to give the same numbers.
bool has_other_file(const Declaration& older, const Declaration& newer);

/// All that either declares. Where both declare a thing, it is as the newer one has it.
Declaration united(const Declaration& older, Declaration newer);

std::vector<std::string> names_of(const std::vector<Parameter>& schema);

/// Turns the values of some parameters into a whole point, with the others at their defaults.
class PointWidener {
 public:
  /// Throws IoError if the schema lacks one of the names.
  PointWidener(const std::vector<Parameter>& schema, const std::vector<std::string>& names);

  std::vector<double> operator()(const std::vector<double>& given) const;

 private:
  const std::vector<Parameter>& schema_;
  std::vector<std::optional<std::size_t>> position_;  // In `given`, of each of the schema's parameters.
};

/// A table whose columns are `names`, with a column for each parameter of the schema. Rows keep their order.
class WidePoints {
 public:
  WidePoints(const PointTable& points, const std::vector<std::string>& names,
             const std::vector<Parameter>& schema);

  const PointTable& operator*() const { return widened_ ? *widened_ : points_; }

 private:
  const PointTable& points_;
  std::optional<PointTable> widened_;  // Only if the columns differ.
};

}  // namespace etasweep
