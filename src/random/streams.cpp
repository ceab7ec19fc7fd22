#include "random/streams.hpp"

#include <algorithm>
#include <array>

#include "random/draws.hpp"

namespace etasweep {
namespace {

struct StreamAddress {
  Hash128 key;
  std::uint32_t run;
  Purpose purpose;
  std::uint32_t substream;  ///< 0 for LaneStreams, and from 1 for RunStream.
  std::uint32_t half = 0;
};
static_assert(std::has_unique_object_representations_v<StreamAddress>, "padding would enter the hash");

/// The state is two 128-bit hashes of the address. Streams thus start at unrelated places of the 2²⁵⁶
/// states, where the chance that any two overlap is negligible. The counter keeps every cycle 2⁶⁴ long or
/// more.
void seed_lane(GeneratorRows& state, std::size_t lane, StreamAddress address) {
  for (address.half = 0; address.half < 2; ++address.half) {
    const Hash128 hash = hash128({reinterpret_cast<const char*>(&address), sizeof address});
    state[2 * address.half][lane] = hash.low;
    state[2 * address.half + 1][lane] = hash.high;
  }
}

/// Fills an array of any length by a `draw` that needs whole rows. What is left of the last row is dropped.
void fill_any_length(GeneratorRows& state, std::span<double> out,
                     void (*draw)(GeneratorRows&, std::span<double>)) {
  std::array<double, RunStream::substreams> tail{};
  const std::size_t whole = out.size() - out.size() % tail.size();
  draw(state, out.first(whole));
  if (whole == out.size()) return;
  draw(state, tail);
  std::copy_n(tail.begin(), out.size() - whole, out.data() + whole);
}

}  // namespace

LaneStreams::LaneStreams(const Hash128& key, std::uint32_t first_run, std::uint32_t count, Purpose purpose)
    : state_(4, count) {
  for (std::uint32_t lane = 0; lane < state_.width(); ++lane) {
    seed_lane(state_, lane, {.key = key, .run = first_run + lane, .purpose = purpose, .substream = 0});
  }
}

void LaneStreams::normals(std::span<double> out) { draws::normals(state_, out); }
void LaneStreams::uniforms(std::span<double> out) { draws::uniforms(state_, out); }
void LaneStreams::chi_squares(std::span<double> out, double degrees, double step) {
  draws::chi_squares(state_, out, degrees, step);
}

RunStream::RunStream(const Hash128& key, std::uint32_t run, Purpose purpose) : state_(4, substreams) {
  require(state_.width() == substreams, "no vector is wider than a run's substreams");
  for (std::uint32_t lane = 0; lane < substreams; ++lane) {
    seed_lane(state_, lane, {.key = key, .run = run, .purpose = purpose, .substream = lane + 1});
  }
}

void RunStream::normals(std::span<double> out) { fill_any_length(state_, out, draws::normals); }
void RunStream::uniforms(std::span<double> out) { fill_any_length(state_, out, draws::uniforms); }
void RunStream::signs(std::span<double> out) { fill_any_length(state_, out, draws::signs); }

void RunStream::chi_squares(std::span<double> out, double degrees) {
  draws::chi_squares(state_, out, degrees, 0);
}

double RunStream::chi_square(double degrees) {
  std::array<double, substreams> row{};
  draws::chi_squares(state_, row, degrees, 0);
  return row[0];
}

}  // namespace etasweep
