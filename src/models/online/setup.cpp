#include "models/online/setup.hpp"

#include <algorithm>
#include <array>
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

Setup setup_of_size(const Request& request, std::size_t K, std::size_t M) {
  const Point& point = request.point;
  Setup setup{.K = K,
              .M = M,
              .N = point["N"],
              .activation = &form_of(point.text("activation")),
              .teacher_activation = &form_of(point.text("teacher_activation")),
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
              .alpha_max = point["alpha_max"],
              .stands_for = std::vector<double>(K + M, 1),
              .whole_K = static_cast<std::size_t>(point["K"]),
              .whole_M = static_cast<std::size_t>(point["M"])};
  if (point.text("schedule") != "1") setup.schedule = std::make_shared<Schedule>(point, "alpha");
  setup.T = matrix_parameter(request, "T", setup.M, setup.M);
  setup.v = vector_parameter(request, "v", setup.M);
  setup.phi = vector_parameter(request, "phi", setup.M);
  resolve_start(request, setup);
  return setup;
}

}  // namespace

Setup make_setup(const Request& request) {
  return setup_of_size(request, static_cast<std::size_t>(request.point["K"]),
                       static_cast<std::size_t>(request.point["M"]));
}

Setup sample_setup(const Request& request) {
  const auto K = static_cast<std::size_t>(request.point["K"]);
  const auto M = static_cast<std::size_t>(request.point["M"]);
  const auto is_given = [&](const char* name) { return request.network_array(name) != nullptr; };
  if (std::max(K, M) <= max_narrow_units ||
      std::ranges::any_of(std::array{"T", "v", "phi", "Q0", "R0", "w0", "bias0"}, is_given))
    return make_setup(request);

  constexpr std::size_t of_a_kind = 8;
  const std::size_t whole_pairs = std::min(K, M);
  const std::size_t pairs = std::min(whole_pairs, of_a_kind);
  const auto sampled = [&](std::size_t units) { return pairs + std::min(units - whole_pairs, of_a_kind); };
  Setup setup = setup_of_size(request, sampled(K), sampled(M));
  for (const auto& [first, units] : {std::pair{std::size_t{0}, K}, {setup.K, M}}) {
    setup.stands_for[first + pairs - 1] += static_cast<double>(whole_pairs - pairs);
    setup.stands_for[first + sampled(units) - 1] +=
        static_cast<double>(units - sampled(units) - (whole_pairs - pairs));
  }
  return setup;
}

bool has_known_fixed_point(const Setup& setup) {
  if (setup.activation != setup.teacher_activation || setup.noise != 0 || setup.weight_decay != 0 ||
      (setup.weight_decay_w != 0 && setup.trains_w()))
    return false;
  const ActivationForm& g = *setup.activation;
  const bool falls_silent = g.is_odd() && g.function->growth == 0 && !setup.trains_w() && !setup.is_wide();
  return setup.whole_K == setup.whole_M || (setup.K == setup.M + 1 && falls_silent);
}

Setup with_teacher(Setup setup, const OrderParameters& student) {
  setup.whole_M = setup.M = setup.K;
  setup.T = student.Q;
  setup.v = student.w;
  setup.phi = student.bias;
  setup.start = {student.Q, student.Q, student.w, student.bias};
  setup.stands_for.assign(2 * setup.K, 1);
  return setup;
}

Setup at_known_fixed_point(Setup setup) {
  if (setup.K == setup.M) return setup;
  OrderParameters student{.Q = Matrix(setup.K, setup.K), .w = setup.v, .bias = setup.phi};
  for (std::size_t n = 0; n < setup.M; ++n) std::copy_n(&setup.T(n, 0), setup.M, &student.Q(n, 0));
  student.w.push_back(setup.v.back());
  student.bias.push_back(0);
  return with_teacher(std::move(setup), student);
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
