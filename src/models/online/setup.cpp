#include "models/online/setup.hpp"

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "models/study.hpp"

namespace etasweep::online {
namespace {

Matrix matrix_parameter(const Request& request, std::string_view name, std::size_t rows,
                        std::size_t columns) {
  const auto given = request.network_array(name);
  if (given == nullptr) return Matrix::diagonal(rows, columns, request.point[name]);
  require(given->values.size() == rows * columns, "the shapes under network were checked");
  Matrix matrix(rows, columns);
  std::copy(given->values.begin(), given->values.end(), matrix.values().begin());
  return matrix;
}

std::vector<double> vector_parameter(const Request& request, std::string_view name, std::size_t size) {
  const auto given = request.network_array(name);
  return given != nullptr ? given->values : std::vector<double>(size, request.point[name]);
}

void resolve_start(const Request& request, Setup& setup) {
  OrderParameters& start = setup.start;
  start.Q = matrix_parameter(request, "Q0", setup.K, setup.K);
  start.R = matrix_parameter(request, "R0", setup.K, setup.M);
  start.bias = vector_parameter(request, "bias0", setup.K);
  start.w = vector_parameter(request, "w0", setup.K);
  if (std::isnan(start.w.front()) && setup.K == setup.M) start.w = setup.v;  // It defaults to a vector v.

  setup.random_start = std::isnan(start.R(0, 0));
  for (std::size_t i = 0; setup.random_start && i < std::min(setup.K, setup.M); ++i) {
    start.R(i, i) = std::isnan(setup.N) ? 0 : std::sqrt(start.Q(i, i) * setup.T(i, i) / setup.N);
  }
}

}  // namespace

Setup make_setup(const Request& request) {
  const Point& point = request.point;
  Setup setup{.K = static_cast<std::size_t>(point["K"]),
              .M = static_cast<std::size_t>(point["M"]),
              .N = point["N"],
              .activation = static_cast<Activation>(point["activation"]),
              .teacher_activation = static_cast<Activation>(point["teacher_activation"]),
              .binary_inputs = point.choice("inputs") == "binary",
              .eta = point["eta"],
              .eta_w = point["eta_w"],
              .eta_bias = point["eta_bias"],
              .eta_decay = point["eta_decay"],
              .scaling = point["scaling"],
              .noise = point["noise"],
              .weight_decay = point["weight_decay"],
              .weight_decay_w = point["weight_decay_w"],
              .closure = static_cast<Closure>(point["closure"]),
              .horizon = point["horizon"],
              .threshold = point["threshold"],
              .alpha_max = point["alpha_max"]};
  setup.T = matrix_parameter(request, "T", setup.M, setup.M);
  setup.v = vector_parameter(request, "v", setup.M);
  setup.phi = vector_parameter(request, "phi", setup.M);
  resolve_start(request, setup);
  return setup;
}

Fields joint_fields(const Setup& setup, const OrderParameters& state) {
  const std::size_t K = setup.K;
  Fields fields{.mean = state.bias, .covariance = Matrix(K + setup.M, K + setup.M)};
  fields.mean.insert(fields.mean.end(), setup.phi.begin(), setup.phi.end());
  set_student(fields, state);
  for (std::size_t n = 0; n < setup.M; ++n) {
    for (std::size_t m = 0; m < setup.M; ++m) fields.covariance(K + n, K + m) = setup.T(n, m);
  }
  return fields;
}

void set_student(Fields& fields, const OrderParameters& state) {
  const std::size_t K = state.Q.rows();
  Matrix& C = fields.covariance;
  for (std::size_t i = 0; i < K; ++i) {
    fields.mean[i] = state.bias[i];
    for (std::size_t k = 0; k < K; ++k) C(i, k) = state.Q(i, k);
    for (std::size_t n = 0; n < state.R.columns(); ++n) C(i, K + n) = C(K + n, i) = state.R(i, n);
  }
}

}  // namespace etasweep::online
