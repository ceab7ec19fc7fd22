// Examples going through a network and back: the loss, its gradient, and products with its Hessian.
#pragma once

#include "models/mlp/engine/loss.hpp"
#include "models/mlp/engine/network.hpp"

namespace etasweep::mlp {

/// Working space, which keeps nothing from one call to the next. Each call takes up to rows() examples, and
/// adds to sums over them.
class Passes {
 public:
  /// The first two outlive this.
  Passes(const Setup& setup, const Network& network, std::size_t rows);

  std::size_t rows() const { return outputs_.rows(); }

  void add_loss(const Vector& weights, const Examples& examples, Tally& tally);

  /// If `is_first`, the gradient's earlier content is dropped.
  void add_gradient(const Vector& weights, const Examples& examples, bool is_first, Tally& tally,
                    Vector& gradient);

  void add_hessian_product(const Vector& weights, const Examples& examples, const Vector& direction,
                           Vector& product);

 private:
  // Of one hidden layer, with a row for each example.
  struct Fields {
    PaddedMatrix values;
    PaddedMatrix slopes;
    // The rest serve the Hessian alone.
    PaddedMatrix curvatures;
    PaddedMatrix value_changes;
  };

  void forward(const Vector& weights, View inputs, int derivatives);
  MutableView errors(const Vector& weights, const Examples& examples, Tally& tally);
  void forward_changes(const Vector& weights, View inputs, const Vector& direction);
  View inputs_of(std::size_t layer, View inputs) const;

  const Setup& setup_;
  const Network& network_;
  std::vector<Fields> hidden_;
  PaddedMatrix outputs_;
  PaddedMatrix output_changes_;
  PaddedMatrix returned_;  // The loss's derivative in the values of one layer.
  PaddedMatrix returned_changes_;
};

}  // namespace etasweep::mlp
