// The blocking is that of Goto and van de Geijn (2008): a tile of c is held in registers, a strip of a in the
// first-level cache, and a packed block of b in the second.
#include "numerics/product.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "simd/rows.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numerics/product.cpp"
#include <hwy/foreach_target.h>

#include "simd/pack-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace etasweep::HWY_NAMESPACE {

using simd::HWY_NAMESPACE::Pack;
using Line = Pack<2>;  // One row of a tile.

// Twelve sums, a line of b and an entry of a fill AVX2's registers. AVX-512 has room for more.
constexpr std::size_t tile_rows = simd::HWY_NAMESPACE::vector_lanes == 8 ? 8 : 6;
constexpr std::size_t tile_columns = Line::lanes;
constexpr std::size_t most_depth = 256;
constexpr std::size_t block_entries = 32768;

struct Tile {
  Factor a;  // Its rows and columns are the tile's height and depth.
  const double* b;
  std::size_t b_stride;
  double* c;
  std::size_t c_stride;
  bool adds;
};

template <std::size_t rows>
HWY_NOINLINE void multiply_tile(const Tile& tile) {
  Line sums[rows];
#pragma GCC unroll 8
  for (std::size_t i = 0; i < rows; ++i) {
    sums[i] = tile.adds ? Line::load(tile.c + i * tile.c_stride) : Line::all(0);
    __builtin_prefetch(tile.c + i * tile.c_stride + tile_columns, 1);  // For the next tile.
  }
  const std::size_t down = tile.a.down, across = tile.a.across, b_stride = tile.b_stride;
  const double* a = tile.a.data;
  const double* b = tile.b;
#pragma GCC unroll 2
  for (std::size_t left = tile.a.columns; left > 0; --left, a += across, b += b_stride) {
    const Line line = Line::load(b);
#pragma GCC unroll 8
    for (std::size_t i = 0; i < rows; ++i) sums[i] = sums[i].plus(Line::all(a[i * down]), line);
  }
#pragma GCC unroll 8
  for (std::size_t i = 0; i < rows; ++i) sums[i].store(tile.c + i * tile.c_stride);
}

template <std::size_t rows = tile_rows>
HWY_INLINE void multiply_wide_tile(const Tile& tile) {
  if constexpr (rows > 1) {
    if (tile.a.rows < rows) return multiply_wide_tile<rows - 1>(tile);
  }
  multiply_tile<rows>(tile);
}

void multiply_narrow_tile(const Tile& tile, std::size_t columns) {
  double whole[tile_rows * tile_columns] = {};
  for (std::size_t i = 0; tile.adds && i < tile.a.rows; ++i)
    std::copy_n(tile.c + i * tile.c_stride, columns, whole + i * tile_columns);
  multiply_wide_tile({tile.a, tile.b, tile.b_stride, whole, tile_columns, tile.adds});
  for (std::size_t i = 0; i < tile.a.rows; ++i)
    std::copy_n(whole + i * tile_columns, columns, tile.c + i * tile.c_stride);
}

// Into panels of tile_columns columns, each row after row. The last is filled up with zeros.
void pack_block(const Factor& b, double* packed) {
  const std::size_t depth = b.rows, whole = b.columns / tile_columns * tile_columns;
  if (b.across == 1) {
    for (std::size_t k = 0; k < depth; ++k) {
      for (std::size_t j = 0; j < whole; j += tile_columns)
        Line::load(b.at(k, j)).store(packed + j * depth + k * tile_columns);
    }
  } else {
    for (std::size_t j = 0; j < whole; j += tile_columns) {
      for (std::size_t k = 0; k < depth; ++k) {
#pragma GCC unroll 16
        for (std::size_t l = 0; l < tile_columns; ++l)
          packed[j * depth + k * tile_columns + l] = *b.at(k, j + l);
      }
    }
  }
  if (whole == b.columns) return;
  double* const last = packed + whole * depth;
  std::fill_n(last, depth * tile_columns, 0.0);
  for (std::size_t j = whole; j < b.columns; ++j) {
    for (std::size_t k = 0; k < depth; ++k) last[k * tile_columns + j - whole] = *b.at(k, j);
  }
}

// The columns of a transposed strip lie far apart, and would compete for a few places in the cache.
Factor pack_strip(const Factor& a, double* packed) {
  if (a.rows < tile_rows || a.down != 1) return a;
  for (std::size_t k = 0; k < a.columns; ++k) {
    const double* const column = a.at(0, k);
    __builtin_prefetch(column + 2 * tile_rows, 0, 2);
#pragma GCC unroll 8
    for (std::size_t i = 0; i < tile_rows; ++i) packed[k * tile_rows + i] = column[i];
  }
  return {packed, a.rows, a.columns, 1, tile_rows};
}

void multiply_block(const Factor& a, const Factor& b, MutableView c, bool adds) {
  constexpr std::size_t short_stride = 32;  // Rows this close together are as good as packed.
  thread_local simd::AlignedVector<double> space(block_entries + tile_rows * most_depth);
  double* const packed = space.data();
  const bool in_place = b.across == 1 && b.down <= short_stride && b.columns % tile_columns == 0;
  if (!in_place) pack_block(b, packed);
  for (std::size_t i = 0; i < a.rows; i += tile_rows) {
    Factor strip(a.at(i, 0), std::min(tile_rows, a.rows - i), a.columns, a.down, a.across);
    if (a.across > short_stride) strip = pack_strip(strip, packed + block_entries);
    Tile tile{strip, nullptr, in_place ? b.down : tile_columns, nullptr, c.stride, adds};
    for (std::size_t j = 0; j < b.columns; j += tile_columns) {
      tile.b = in_place ? b.at(0, j) : packed + j * b.rows;
      tile.c = c.data + i * c.stride + j;
      if (j + tile_columns <= b.columns) {
        multiply_wide_tile(tile);
      } else {
        multiply_narrow_tile(tile, b.columns - j);
      }
    }
  }
}

// The size of equal parts of at most `most`, in whole units.
HWY_INLINE std::size_t even_part(std::size_t size, std::size_t most, std::size_t unit) {
  const std::size_t parts = (size + most - 1) / most;
  return ((size + parts - 1) / parts + unit - 1) / unit * unit;
}

void product_kernel(const Factor& a, const Factor& b, MutableView c, bool adds) {
  if (a.columns <= most_depth && a.columns * (b.columns + tile_columns) <= block_entries)
    return multiply_block(a, b, c, adds);
  const std::size_t depth = even_part(a.columns, most_depth, 1);
  const std::size_t width =
      even_part(b.columns, block_entries / depth / tile_columns * tile_columns, tile_columns);
  for (std::size_t k = 0; k < a.columns; k += depth) {
    const std::size_t deep = std::min(depth, a.columns - k);
    for (std::size_t j = 0; j < b.columns; j += width) {
      const std::size_t wide = std::min(width, b.columns - j);
      multiply_block({a.at(0, k), a.rows, deep, a.down, a.across}, {b.at(k, j), deep, wide, b.down, b.across},
                     c.column_range(j, wide), adds || k > 0);
    }
  }
}

}  // namespace etasweep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace etasweep {

HWY_EXPORT(product_kernel);

namespace {

void product(const Factor& a, const Factor& b, MutableView c, bool adds) {
  if (c.rows == 0 || c.columns == 0) return;
  if (a.columns == 0) {
    for (std::size_t i = 0; !adds && i < c.rows; ++i) std::ranges::fill(c[i], 0.0);
    return;
  }
  require(a.columns == b.rows && a.rows == c.rows && b.columns == c.columns, "the shapes of a product agree");
  HWY_DYNAMIC_DISPATCH(product_kernel)(a, b, c, adds);
}

}  // namespace

void multiply(const Factor& a, const Factor& b, MutableView c) { product(a, b, c, false); }
void add_product(const Factor& a, const Factor& b, MutableView c) { product(a, b, c, true); }

}  // namespace etasweep
#endif
