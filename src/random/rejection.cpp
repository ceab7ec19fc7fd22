#include "random/rejection.hpp"

#include <bit>
#include <numbers>

namespace etasweep::draws {
namespace {

/// Where the tails begin: the one value for which 1024 layers of equal area end at the top of the curve.
constexpr double tail_start = 4.0388498461095045;

/// One step of SFC64 in one lane, as in draws.cpp for a vector of them.
std::uint64_t next_word(GeneratorRows& state, std::size_t lane) {
  std::uint64_t& a = state[0][lane];
  std::uint64_t& b = state[1][lane];
  std::uint64_t& c = state[2][lane];
  const std::uint64_t word = a + b + state[3][lane]++;
  a = b ^ (b >> 11);
  b = c + (c << 3);
  c = std::rotl(c, 24) + word;
  return word;
}

double next_uniform(GeneratorRows& state, std::size_t lane) {
  return (static_cast<double>(next_word(state, lane) & mantissa_bits) + 0.5) * 0x1p-52;
}

/// A normal draw given that it exceeds tail_start (Marsaglia, 1964).
double tail_draw(GeneratorRows& state, std::size_t lane) {
  while (true) {
    const double excess = -std::log(next_uniform(state, lane)) / tail_start;
    if (-2 * std::log(next_uniform(state, lane)) > excess * excess) return tail_start + excess;
  }
}

}  // namespace

const Ziggurat ziggurat = [] {
  const double tail_height = std::exp(-tail_start * tail_start / 2);
  const double area = tail_start * tail_height +
                      std::sqrt(std::numbers::pi / 2) * std::erfc(tail_start / std::numbers::sqrt2);
  Ziggurat built{.edge = {area / tail_height, tail_start}, .height = {0, tail_height}};
  for (std::size_t i = 2; i < Ziggurat::layers; ++i) {
    built.height[i] = built.height[i - 1] + area / built.edge[i - 1];
    built.edge[i] = std::sqrt(-2 * std::log(built.height[i]));
  }
  built.height.back() = 1;
  return built;
}();

double settle_normal(GeneratorRows& state, std::size_t lane, std::uint64_t word) {
  for (;; word = next_word(state, lane)) {
    const std::size_t layer = Ziggurat::layer_of(word);
    const double x = (static_cast<double>(word & mantissa_bits) * 0x1p-51 - 1) * ziggurat.edge[layer];
    if (std::abs(x) < ziggurat.edge[layer + 1]) return x;
    if (layer == 0) return std::copysign(tail_draw(state, lane), x);
    const double bottom = ziggurat.height[layer];
    const double y = bottom + next_uniform(state, lane) * (ziggurat.height[layer + 1] - bottom);
    if (y < std::exp(-x * x / 2)) return x;
  }
}

double settle_chi_square(GeneratorRows& state, std::size_t lane, const ChiSquareLaw& law, double t,
                         double u) {
  while (t <= -1 || std::log1p(-u) >= 3 * law.d * (std::log1p(t) - t * (1 - t * (0.5 - t / 3)))) {
    t = law.scale * settle_normal(state, lane, next_word(state, lane));
    u = next_uniform(state, lane);
  }
  return t;
}

}  // namespace etasweep::draws
