#include "numerics/normal_sample.hpp"

#include <boost/math/special_functions/erf.hpp>
#include <boost/random/sobol.hpp>
#include <cstdint>
#include <numbers>

#include "core/bytes.hpp"
#include "core/hash.hpp"

namespace etasweep {
namespace {

/// Owen's scrambling (1995) of the leading bits: each is flipped by a hash of those above it. The rest put
/// the point at the centre of its cell.
double scrambled(std::uint64_t word, std::uint64_t dimension, unsigned bits) {
  std::uint64_t cell = 0;
  for (unsigned bit = 0; bit < bits; ++bit) {
    const std::uint64_t above = (word >> 1 | 1ULL << 63) >> (63 - bit);
    const std::uint64_t flip = hash64(to_bytes(dimension << 32 | above));
    cell = cell << 1 | (((word >> (63 - bit)) ^ flip) & 1U);
  }
  return std::ldexp(static_cast<double>(cell) + 0.5, -static_cast<int>(bits));
}

}  // namespace

Matrix normal_sample(std::size_t dimensions, std::size_t count) {
  using Plain = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  const auto bits = static_cast<unsigned>(std::bit_width(count - 1));
  boost::random::sobol sequence(dimensions);  // It leaves out the first point, which is 0.
  Matrix sample(dimensions, count);
  for (std::size_t j = 0; j < count; ++j) {
    for (std::size_t d = 0; d < dimensions; ++d) {
      const double uniform = scrambled(j == 0 ? 0 : sequence(), d, bits);
      sample(d, j) = std::numbers::sqrt2 * boost::math::erf_inv(2 * uniform - 1, Plain());
    }
  }
  // The centres of the cells have slightly too small a variance.
  double squares = 0;
  for (std::size_t j = 0; j < count; ++j) squares += sample(0, j) * sample(0, j);
  const double scale = std::sqrt(static_cast<double>(count) / squares);
  for (double& value : sample.values()) value *= scale;
  return sample;
}

}  // namespace etasweep
