#include "models/batch/engines/gram.hpp"

#include <algorithm>

namespace etasweep::batch {

bool Gram::advance(const PaddedMatrix& matrix, Budget& budget) {
  constexpr std::size_t panel_rows = 128;  // A block of their columns takes 8 kB of the first-level cache.
  if (rows_done_ == matrix.rows()) return true;
  const std::size_t size = matrix.stride();
  reserve_in_huge_pages(triangle_, tile_offset(size, 0));
  triangle_.resize(tile_offset(size, 0));
  Vector panel;
  while (rows_done_ < matrix.rows()) {
    if (budget.spent()) return false;
    const std::size_t rows = std::min(panel_rows, matrix.rows() - rows_done_);
    panel.resize(rows * size);
    for (std::size_t k = 0; k < rows; ++k) {
      const double* row = matrix[rows_done_ + k].data();
      for (std::size_t j = 0; j < size; j += block) std::copy_n(row + j, block, &panel[j * rows + k * block]);
    }
    add_outer_products(panel, size, triangle_.data());
    rows_done_ += rows;
    budget.spend(0.05 * static_cast<double>(rows * triangle_.size()));
  }
  return true;
}

Vector Gram::times(const Vector& x) const {
  Vector product(x.size());
  add_symmetric_product(triangle_.data(), x, product.data());
  return product;
}

}  // namespace etasweep::batch
