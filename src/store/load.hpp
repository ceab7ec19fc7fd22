// Reads an archive's points and bookkeeping into a catalog.
#pragma once

#include "store/catalog.hpp"

namespace etasweep {

void load_archive(Catalog& catalog, const std::string& path, StopToken stop);

/// Turns the values of some parameters into a whole point, with the others at their defaults.
class PointWidener {
 public:
  /// Throws InputError if the model does not know one of the names.
  PointWidener(const StudyHeader& header, const std::vector<std::string>& names);

  std::vector<double> operator()(const std::vector<double>& given) const;

 private:
  const std::vector<Parameter>& schema_;
  std::vector<std::optional<std::size_t>> position_;  // In `given`, of each of the model's parameters.
};

}  // namespace etasweep
