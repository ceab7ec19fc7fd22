// A row is an example. With A_0 the inputs, V_l the hidden layers and w the last one,
//
//     H_l = A_(l-1) V_l,   A_l = g(H_l),   F = A_L w^T,   E = dloss/dF,
//     B_L = E w,   D_l = g'(H_l) * B_l,   B_(l-1) = D_l V_l^T,
//
// and the gradients are A_(l-1)^T D_l and E^T A_L. The Hessian times a direction is the change of the
// gradient along it, which the product rule gives line by line (Pearlmutter 1994). A dot marks such a change.
#include "models/mlp/engine/passes.hpp"

#include <algorithm>

#include "models/mlp/engine/kernels.hpp"
#include "models/training/product.hpp"

namespace etasweep::mlp {
namespace {

using training::add_product;
using training::multiply;
using training::transposed;

MutableView top(PaddedMatrix& matrix, std::size_t rows) { return matrix.view().row_range(0, rows); }

// Products are quickest into whole blocks, and a factor's padding gives zeros there.
template <class Number>
training::BasicView<Number> with_padding(training::BasicView<Number> matrix) {
  matrix.columns = matrix.stride;
  return matrix;
}

std::span<double> entries(MutableView matrix) { return {matrix.data, matrix.rows * matrix.stride}; }

void clear_padding(MutableView matrix) {
  for (std::size_t i = 0; i < matrix.rows; ++i)
    std::ranges::fill(with_padding(matrix)[i].subspan(matrix.columns), 0.0);
}

}  // namespace

Passes::Passes(const Setup& setup, const Network& network, std::size_t rows)
    : setup_(setup),
      network_(network),
      outputs_(rows, setup.outputs()),
      returned_(rows, network.layers[0].columns) {
  hidden_.assign(setup.depth, {.values = returned_, .slopes = returned_});
}

View Passes::inputs_of(std::size_t layer, View inputs) const {
  return layer == 0 ? inputs : hidden_[layer - 1].values.view().row_range(0, inputs.rows);
}

void Passes::forward(const Vector& weights, View inputs, int derivatives) {
  for (std::size_t l = 0; l < hidden_.size(); ++l) {
    Fields& fields = hidden_[l];
    const MutableView values = top(fields.values, inputs.rows);
    multiply(inputs_of(l, inputs), with_padding(network_.layers[l].in(weights)), with_padding(values));
    setup_.activation->apply_quickly(entries(values), values.data,
                                     derivatives > 0 ? fields.slopes[0].data() : nullptr,
                                     derivatives > 1 ? fields.curvatures[0].data() : nullptr);
  }
}

MutableView Passes::errors(const Vector& weights, const Examples& examples, Tally& tally) {
  const MutableView outputs = top(outputs_, examples.inputs.rows);
  multiply(inputs_of(hidden_.size(), examples.inputs), transposed(network_.layers.back().in(weights)),
           outputs);
  score(setup_.classes.get(), examples.labels, outputs, tally);
  return outputs;
}

void Passes::add_loss(const Vector& weights, const Examples& examples, Tally& tally) {
  forward(weights, examples.inputs, 0);
  errors(weights, examples, tally);
}

// Each layer's slopes turn into its D.
void Passes::add_gradient(const Vector& weights, const Examples& examples, bool is_first, Tally& tally,
                          Vector& gradient) {
  const std::size_t rows = examples.inputs.rows, depth = hidden_.size();
  const auto accumulate = is_first ? multiply : add_product;
  const MutableView B = top(returned_, rows);
  const auto pass_back_to = [&](std::size_t l) {
    const std::span<double> D = entries(top(hidden_[l].slopes, rows));
    for (std::size_t j = 0; j < D.size(); ++j) D[j] *= B.data[j];
  };
  forward(weights, examples.inputs, 1);
  const Layer& last = network_.layers.back();
  const View A = inputs_of(depth, examples.inputs);
  if (setup_.classes) {
    const MutableView E = errors(weights, examples, tally);
    accumulate(transposed(E), A, last.in(gradient));
    multiply(E, last.in(weights), B);
    pass_back_to(depth - 1);
  } else {
    if (is_first) std::ranges::fill(last.span(gradient), 0.0);
    tally.loss = through_single_output({.values = with_padding(A),
                                        .labels = examples.labels.data(),
                                        .weights = last.in(weights).data,
                                        .gradient = last.in(gradient).data,
                                        .slopes = hidden_.back().slopes[0].data()},
                                       tally.loss);
    clear_padding(last.in(gradient));  // g(0) need not be 0.
  }
  for (std::size_t l = depth; l-- > 0;) {
    const MutableView D = top(hidden_[l].slopes, rows);
    const Layer& layer = network_.layers[l];
    accumulate(transposed(inputs_of(l, examples.inputs)), with_padding(D), with_padding(layer.in(gradient)));
    if (l == 0) return;
    multiply(D, transposed(layer.in(weights)), B);
    pass_back_to(l - 1);
  }
}

// Leaves A-dot in each layer's value_changes, and g'' * H-dot in its curvatures.
void Passes::forward_changes(const Vector& weights, View inputs, const Vector& direction) {
  if (returned_changes_.rows() == 0) {
    output_changes_ = PaddedMatrix(rows(), outputs_.columns());
    returned_changes_ = PaddedMatrix(rows(), returned_.columns());
    for (Fields& fields : hidden_) fields.curvatures = fields.value_changes = returned_changes_;
  }
  forward(weights, inputs, 2);
  for (std::size_t l = 0; l < hidden_.size(); ++l) {
    const Layer& layer = network_.layers[l];
    const MutableView changes = with_padding(top(hidden_[l].value_changes, inputs.rows));
    multiply(inputs_of(l, inputs), with_padding(layer.in(direction)), changes);
    if (l > 0)
      add_product(top(hidden_[l - 1].value_changes, inputs.rows), with_padding(layer.in(weights)), changes);
    const std::span<double> slopes = hidden_[l].slopes.values(), curvatures = hidden_[l].curvatures.values();
    for (std::size_t j = 0; j < changes.rows * changes.stride; ++j) {
      curvatures[j] *= changes.data[j];
      changes.data[j] *= slopes[j];
    }
  }
}

// Each layer's slopes turn into its D, and its curvatures into D-dot.
void Passes::add_hessian_product(const Vector& weights, const Examples& examples, const Vector& direction,
                                 Vector& product) {
  const std::size_t rows = examples.inputs.rows, depth = hidden_.size();
  forward_changes(weights, examples.inputs, direction);
  const Layer& last = network_.layers.back();
  const View A = inputs_of(depth, examples.inputs);
  const MutableView A_dot = top(hidden_.back().value_changes, rows);
  Tally unused;
  const MutableView E = errors(weights, examples, unused), E_dot = top(output_changes_, rows);
  multiply(A_dot, transposed(last.in(weights)), E_dot);
  add_product(A, transposed(last.in(direction)), E_dot);
  bend(setup_.classes.get(), examples.labels, E.constant(), E_dot);
  add_product(transposed(E_dot), A, last.in(product));
  add_product(transposed(E), A_dot, last.in(product));

  const MutableView B = top(returned_, rows), B_dot = top(returned_changes_, rows);
  multiply(E, last.in(weights), B);
  multiply(E_dot, last.in(weights), B_dot);
  add_product(E, last.in(direction), B_dot);
  for (std::size_t l = depth; l-- > 0;) {
    const MutableView D = top(hidden_[l].slopes, rows), D_dot = top(hidden_[l].curvatures, rows);
    for (std::size_t j = 0; j < rows * D.stride; ++j) {
      D_dot.data[j] = D_dot.data[j] * B.data[j] + D.data[j] * B_dot.data[j];
      D.data[j] *= B.data[j];
    }
    const Layer& layer = network_.layers[l];
    const MutableView sum = with_padding(layer.in(product));
    add_product(transposed(inputs_of(l, examples.inputs)), with_padding(D_dot), sum);
    if (l == 0) return;
    add_product(transposed(top(hidden_[l - 1].value_changes, rows)), with_padding(D), sum);
    multiply(D, transposed(layer.in(weights)), B);
    multiply(D_dot, transposed(layer.in(weights)), B_dot);
    add_product(D, transposed(layer.in(direction)), B_dot);
  }
}

}  // namespace etasweep::mlp
