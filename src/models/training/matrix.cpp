#include "models/training/matrix.hpp"

#include <sys/mman.h>

#include <memory>

namespace etasweep::training {

void reserve_in_huge_pages(Vector& values, std::size_t size) {
  values.reserve(size);
#ifdef MADV_HUGEPAGE
  constexpr std::size_t huge_page = std::size_t{1} << 21;
  void* start = values.data();
  std::size_t bytes = values.capacity() * sizeof(double);
  if (std::align(huge_page, huge_page, start, bytes) != nullptr) {
    madvise(start, bytes / huge_page * huge_page, MADV_HUGEPAGE);  // Only advice: failure does no harm.
  }
#endif
}

}  // namespace etasweep::training
