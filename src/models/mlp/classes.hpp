// The classes that the cross-entropy tells apart.
#pragma once

#include <memory>
#include <vector>

#include "core/point.hpp"

namespace etasweep::mlp {

struct Classes {
  /// Rising. A label's class is the number of these that lie below it.
  std::vector<double> borders;

  std::size_t count() const { return borders.size() + 1; }
  std::size_t of(double label) const;
};

/// The distinct labels of the file `data`, or the two signs of a Gaussian example's label. Quick after the
/// first call. Throws InputError if a file's labels are no classes.
std::shared_ptr<const Classes> classes_of(const Point& point);

}  // namespace etasweep::mlp
