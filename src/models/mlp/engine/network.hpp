// A network's weights: where each layer lies in one array, how it is scaled, and how it starts.
//
// The array holds V = c W, where c is the factor that the model puts on a layer's weights W: one over the
// root of its inputs, and for the last layer one over gamma besides. The passes thus see a network without
// factors.
#pragma once

#include "models/mlp/setup.hpp"

namespace etasweep::mlp {

/// A hidden layer has a row for each of its inputs, and the last layer one for each output. So every row has
/// K entries, and is padded with zeros to whole blocks.
struct Layer {
  std::size_t offset;
  std::size_t rows;
  std::size_t columns;
  double factor;  ///< c

  std::size_t size() const { return rows * padded(columns); }

  // Its part of an array that is laid out like the weights.
  View in(const Vector& all) const { return {&all[offset], rows, columns, padded(columns)}; }
  MutableView in(Vector& all) const { return {&all[offset], rows, columns, padded(columns)}; }
  std::span<double> span(Vector& all) const { return {&all[offset], size()}; }
};

struct Network {
  explicit Network(const Setup& setup);

  std::vector<Layer> layers;  ///< The hidden ones, and then the last.

  std::size_t size() const { return layers.back().offset + layers.back().size(); }
};

/// An array like the weights, of standard normal numbers times each layer's `deviations`.
class RandomWeights {
 public:
  RandomWeights(const Hash128& key, std::uint32_t run, Purpose purpose) : stream_(key, run, purpose) {}

  bool advance(const Network& network, std::span<const double> deviations, Vector& weights, Budget& budget);
  void transfer(Transfer& io) { io(stream_, layer_, row_); }

 private:
  RunStream stream_;
  std::size_t layer_ = 0;
  std::size_t row_ = 0;
};

/// Overwrites the layers whose start the job gives.
void put_given_weights(const Setup& setup, const Network& network, Vector& weights);

}  // namespace etasweep::mlp
