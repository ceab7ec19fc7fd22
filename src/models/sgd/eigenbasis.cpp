#include "models/sgd/eigenbasis.hpp"

#include <cmath>
#include <limits>

#include "models/training/product.hpp"
#include "models/training/shared_memo.hpp"
#include "numerics/linear_algebra.hpp"

namespace etasweep::sgd {
namespace {

using training::Factor;

// Symmetric products are formed in bands of columns, each from the diagonal down, which halves the work.
constexpr std::size_t band_columns = 112;
constexpr std::size_t rows_in_a_panel = 256;

PaddedMatrix product_of(const Factor& a, const Factor& b) {
  PaddedMatrix product(a.rows, b.columns);
  training::multiply(a, b, product.view());
  return product;
}

// (1/P) sum_i values_i x_i x_i^T, where null stands for ones.
PaddedMatrix second_moment(View rows, const double* values, StopToken stop) {
  const std::size_t size = rows.columns;
  PaddedMatrix sum(size, size), scaled(std::min(rows.rows, rows_in_a_panel), std::min(size, band_columns));
  for (std::size_t first = 0; first < rows.rows; first += rows_in_a_panel) {
    const View panel = rows.row_range(first, std::min(rows_in_a_panel, rows.rows - first));
    for (std::size_t j = 0; j < size; j += band_columns) {
      stop.poll();
      const std::size_t width = std::min(band_columns, size - j);
      const MutableView band = scaled.view().row_range(0, panel.rows).column_range(0, width);
      for (std::size_t i = 0; i < panel.rows; ++i) {
        const double value = values != nullptr ? values[first + i] : 1;
        for (std::size_t k = 0; k < width; ++k) band[i][k] = value * panel[i][j + k];
      }
      training::add_product(training::transposed(panel.column_range(j, size - j)), band,
                            sum.view().row_range(j, size - j).column_range(j, width));
    }
  }
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t j = 0; j <= i; ++j) sum[j][i] = sum[i][j] /= static_cast<double>(rows.rows);
  }
  return sum;
}

// Of H, or of X X^T / P where that is smaller.
SymmetricSpectrum spectrum_of_rows(View rows) {
  const bool is_wide = rows.rows < rows.columns;
  const std::size_t size = std::min(rows.rows, rows.columns);
  Matrix plain(size, size);
  {
    const PaddedMatrix moment =
        is_wide ? product_of(rows, training::transposed(rows)) : second_moment(rows, nullptr, {});
    for (std::size_t i = 0; i < size; ++i) {
      for (std::size_t j = 0; j < size; ++j)
        plain(i, j) = moment[i][j] / (is_wide ? static_cast<double>(size) : 1);
    }
  }
  if (!std::ranges::all_of(plain.values(), [](double entry) { return std::abs(entry) < 1e60; }))
    throw InputError("the inputs are too large for their moments to be formed; use standardize: unit");
  return symmetric_spectrum(plain);
}

}  // namespace

Eigenbasis::Eigenbasis(std::shared_ptr<const training::DataSet> data) : data_(std::move(data)) {
  const View inputs = examples().inputs;
  const auto P = static_cast<double>(inputs.rows);
  const SymmetricSpectrum spectrum = spectrum_of_rows(inputs);
  const double rounding = 8 * std::numeric_limits<double>::epsilon() *
                          std::max(static_cast<double>(inputs.columns), std::sqrt(P)) * spectrum.values[0];
  for (const double value : spectrum.values) {
    if (value > rounding) eigenvalues_.push_back(value);
  }
  if (rank() == 0) throw InputError("all inputs are 0, so nothing can be learnt from them");
  const bool is_wide = inputs.rows < inputs.columns;
  eigenvectors_ = PaddedMatrix(rank(), spectrum.values.size());
  for (std::size_t k = 0; k < rank(); ++k) {
    const double scale = is_wide ? 1 / std::sqrt(P * eigenvalues_[k]) : 1;
    for (std::size_t j = 0; j < spectrum.values.size(); ++j)
      eigenvectors_[k][j] = scale * spectrum.vectors(j, k);
  }
  if (is_wide) eigenvectors_ = product_of(eigenvectors_, inputs);
  // For many rows, a second copy would cost much memory, and rotating matrices instead costs little time.
  const bool is_long = inputs.rows > 8 * inputs.columns && inputs.rows * inputs.columns > 100000;
  if (!is_long) rotated_ = product_of(inputs, training::transposed(eigenvectors_));
}

PaddedMatrix Eigenbasis::weights_at(const Vector& coordinates) const {
  return product_of(View{coordinates.data(), 1, rank(), coordinates.size()}, eigenvectors_);
}

Vector Eigenbasis::mean_of(std::span<const double> values) const {
  const View inputs = examples().inputs;
  const PaddedMatrix sum = product_of(View{values.data(), 1, inputs.rows, inputs.rows}, inputs);
  Vector mean(padded(rank()));
  for (std::size_t k = 0; k < rank(); ++k)
    mean[k] = dot(sum[0], eigenvectors_[k].data()) / static_cast<double>(inputs.rows);
  return mean;
}

PaddedMatrix Eigenbasis::moment_of(const Vector& values, StopToken stop) const {
  PaddedMatrix moment = second_moment(rows(), values.data(), stop);
  if (rotated_.rows() > 0) return moment;
  moment = product_of(eigenvectors_, moment);
  return product_of(moment, training::transposed(eigenvectors_));
}

PaddedMatrix Eigenbasis::moment_of_others(View inputs, StopToken stop) const {
  PaddedMatrix sum(rank(), rank());
  for (std::size_t first = 0; first < inputs.rows; first += rows_in_a_panel) {
    stop.poll();
    const PaddedMatrix z = product_of(inputs.row_range(first, std::min(rows_in_a_panel, inputs.rows - first)),
                                      training::transposed(eigenvectors_));
    training::add_product(training::transposed(z), z, sum.view());
  }
  for (double& entry : sum.values()) entry /= static_cast<double>(inputs.rows);
  return sum;
}

Vector Eigenbasis::quadratic_forms(PaddedMatrix M, StopToken stop) const {
  if (rotated_.rows() == 0) {
    M = product_of(M, eigenvectors_);
    M = product_of(training::transposed(eigenvectors_), M);
  }
  const View all = rows();
  const std::size_t size = all.columns;
  for (std::size_t i = 0; i < size;
       ++i) {  // What lies below a band's square counts for its mirror image too.
    for (std::size_t j = 0; j < i / band_columns * band_columns; ++j) M[i][j] *= 2;
  }
  Vector forms(padded(all.rows));
  PaddedMatrix mapped(std::min(all.rows, rows_in_a_panel), size);
  for (std::size_t first = 0; first < all.rows; first += rows_in_a_panel) {
    const View panel = all.row_range(first, std::min(rows_in_a_panel, all.rows - first));
    for (std::size_t j = 0; j < size; j += band_columns) {
      stop.poll();
      const std::size_t width = std::min(band_columns, size - j);
      training::multiply(panel.column_range(j, size - j),
                         M.view().row_range(j, size - j).column_range(j, width),
                         mapped.view().row_range(0, panel.rows).column_range(j, width));
    }
    for (std::size_t i = 0; i < panel.rows; ++i) forms[first + i] = dot(mapped[i], panel[i].data());
  }
  return forms;
}

std::shared_ptr<const Eigenbasis> eigenbasis_of(const Point& point) {
  static training::SharedMemo<Hash128, Eigenbasis> known;
  const auto data = training::load_data_set(point, "data");
  return known.get(data->identity, [&] { return Eigenbasis(data); });
}

}  // namespace etasweep::sgd
