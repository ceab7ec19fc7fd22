#include "models/mlp/theory/modes.hpp"

#include <fmt/core.h>

#include <cmath>

#include "models/mlp/theory/kernel.hpp"
#include "models/training/kernels.hpp"
#include "models/training/product.hpp"
#include "models/training/shared_memo.hpp"
#include "numerics/linear_algebra.hpp"

namespace etasweep::mlp {
namespace {

PaddedMatrix product_of(const training::Factor& a, const training::Factor& b, StopToken stop) {
  constexpr std::size_t rows_between_polls = 240;
  PaddedMatrix product(a.rows, b.columns);
  for (std::size_t first = 0; first < a.rows; first += rows_between_polls) {
    stop.poll();
    const std::size_t rows = std::min(rows_between_polls, a.rows - first);
    training::multiply({a.at(first, 0), rows, a.columns, a.down, a.across}, b,
                       product.view().row_range(first, rows));
  }
  return product;
}

template <class Entry>
PaddedMatrix matrix_of(std::size_t rows, std::size_t columns, Entry entry) {
  PaddedMatrix matrix(rows, columns);
  for (std::size_t i = 0; i < rows; ++i) {
    for (std::size_t j = 0; j < columns; ++j) matrix[i][j] = entry(i, j);
  }
  return matrix;
}

// Between the examples of one set and the training examples.
struct Coupling {
  PaddedMatrix step;     // Theta/P
  PaddedMatrix moments;  // Of the initial residuals.
  double squares = 0;    // The sum of the set's own mean squared initial residuals.
};

std::string kernel_key(const Setup& setup, const training::DataSet& set, const training::DataSet& data) {
  return to_bytes(std::array{set.identity, data.identity}) +
         fmt::format("{} {} {}", setup.activation->name, setup.depth, setup.init_scale);
}

Coupling coupling_of(const Setup& setup, const training::DataSet& set, const training::DataSet& data,
                     double ratio, StopToken stop) {
  static training::SharedMemo<std::string, Kernels> known;
  const auto kernels = known.get(kernel_key(setup, set, data), [&] {
    return kernels_between(setup, set.examples.inputs, data.examples.inputs, stop);
  });
  const std::span<const double> labels = set.examples.labels, y = data.examples.labels;
  const double square = setup.init_scale * setup.init_scale;
  const auto step = [&](std::size_t i, std::size_t j) {
    return (kernels->hidden[i][j] + ratio * kernels->last[i][j]) / static_cast<double>(y.size());
  };
  const auto moment = [&](std::size_t i, std::size_t j) {
    return square * kernels->last[i][j] + labels[i] * y[j];
  };
  Coupling coupling{matrix_of(labels.size(), y.size(), step), matrix_of(labels.size(), y.size(), moment),
                    square * kernels->trace};
  for (const double label : labels) coupling.squares += label * label;
  return coupling;
}

// `start` is the second moment of the r_k(0).
void add_test_terms(const Coupling& test, View U, const PaddedMatrix& start, Modes& modes, StopToken stop) {
  const PaddedMatrix M = product_of(test.step, U, stop), moments = product_of(test.moments, U, stop);
  const double twice_rows = 2 * static_cast<double>(M.rows());
  modes.start = test.squares / twice_rows;
  modes.cross.resize(M.stride());
  for (std::size_t i = 0; i < M.rows(); ++i) {
    for (std::size_t k = 0; k < M.columns(); ++k) modes.cross[k] += M[i][k] * moments[i][k] / twice_rows;
  }
  modes.form = product_of(training::transposed(M), M, stop);
  for (std::size_t j = 0; j < start.values().size(); ++j)
    modes.form.values()[j] *= start.values()[j] / twice_rows;
}

Modes find_modes(const Setup& setup, const training::DataSet& data, const training::DataSet* test,
                 double ratio, StopToken stop) {
  const Coupling own = coupling_of(setup, data, data, ratio, stop);
  if (!std::ranges::all_of(own.step.values(), [](double entry) { return std::abs(entry) < 1e100; }))
    return {};
  const std::size_t P = own.step.rows();
  Matrix plain(P, P);
  for (std::size_t i = 0; i < P; ++i) std::copy_n(own.step[i].begin(), P, &plain(i, 0));
  const SymmetricSpectrum spectrum = symmetric_spectrum(plain);
  const View U{spectrum.vectors.values().data(), P, P, P};
  const PaddedMatrix start = product_of(training::transposed(U), product_of(own.moments, U, stop), stop);
  Modes modes;
  for (std::size_t k = 0; k < P; ++k) {
    // Rounding must not make a null mode learn, or grow, however long the training.
    const bool is_null = spectrum.values[k] < 1e-14 * spectrum.values[0];
    modes.eigenvalues.push_back(is_null ? 0 : spectrum.values[k]);
    modes.shares.push_back(std::max(start[k][k], 0.0) / (2 * static_cast<double>(P)));
  }
  if (test != nullptr) add_test_terms(coupling_of(setup, *test, data, ratio, stop), U, start, modes, stop);
  return modes;
}

}  // namespace

double Modes::test_error(const Vector& b) const {
  double error = start;
  for (std::size_t k = 0; k < eigenvalues.size(); ++k)
    error += b[k] * (training::dot(b, form[k].data()) - 2 * cross[k]);
  return std::isnan(error) ? infinity : std::max(error, 0.0);
}

std::shared_ptr<const Modes> modes_of(const Point& point, const Setup& setup, double ratio, bool with_test,
                                      StopToken stop) {
  static training::SharedMemo<std::string, Modes> known;
  const auto data = training::load_data_set(point, "data");
  const auto test = with_test ? training::load_data_set(point, "test_data") : nullptr;
  return known.get(fmt::format("{} {} {}", kernel_key(setup, test ? *test : *data, *data), ratio, with_test),
                   [&] { return find_modes(setup, *data, test.get(), ratio, stop); });
}

}  // namespace etasweep::mlp
