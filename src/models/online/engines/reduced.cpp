// The reduced engine, whose cost for an example does not depend on N. reduced_step.hpp has the method.
#include <algorithm>

#include "models/online/engines/coordinates.hpp"
#include "models/online/engines/reduced_step.hpp"
#include "numerics/product.hpp"
#include "random/streams.hpp"

namespace etasweep::online {

ReducedState::ReducedState(const Runs& group, Dynamics kind)
    : runs(group),
      K(runs.setup.K),
      M(runs.setup.M),
      dynamics(kind),
      activation(*runs.setup.activation->function),
      w_step(runs.second_layer_step(runs.setup.eta_w)),
      bias_step(runs.second_layer_step(runs.setup.eta_bias)),
      step(1, runs.count),
      along(K * M, runs.count),
      across(K * (K + 1), runs.count),
      w(K, runs.count),
      bias(K, runs.count),
      inputs(block_examples * (M + K), runs.count),
      rest(block_examples, runs.count),
      teacher_values(block_examples * M, runs.count),
      teacher_slopes(dynamics == Dynamics::full ? 0 : block_examples * M, runs.count),
      noise(runs.setup.noise == 0 ? 0 : block_examples, runs.count),
      fields(K, runs.count),
      values(K, runs.count),
      slopes(K, runs.count),
      pushes(K, runs.count) {}

namespace {

class ReducedStudents final : public Students {
 public:
  ReducedStudents(const Runs& runs, Dynamics dynamics, std::span<const double> eta)
      : state_(runs, dynamics),
        inputs_(runs.key, runs.first, runs.count, Purpose::inputs),
        lengths_(runs.key, runs.first, runs.count, Purpose::input_lengths),
        noise_(runs.key, runs.first, runs.count, Purpose::noise) {
    for (std::size_t run = 0; run < runs.count; ++run) {
      state_.step[0][run] = eta[run] / runs.setup.N;
    }
    while (!runs.setup.is_wide() && prepared_ < runs.count) place_next_run();
  }

  bool prepare() override {
    if (prepared_ < state_.runs.count) place_next_run();
    return prepared_ == state_.runs.count;
  }

  void learn(std::uint64_t examples) override {
    while (examples > 0) {
      const std::size_t used = state_.seen % block_examples;
      if (used == 0) draw_block();
      const std::size_t now = std::min<std::uint64_t>(examples, block_examples - used);
      learn_in_block(state_, now);
      examples -= now;
    }
  }

  Snapshot snapshot(std::size_t run) const override {
    Coordinates student = read(run);
    Matrix Q = row_overlaps(student.along, student.along);
    if (state_.runs.setup.is_wide()) {
      add_product(student.across, transposed(student.across.view()), Q.view());
    } else {
      for (std::size_t i = 0; i < state_.K; ++i) {
        for (std::size_t j = 0; j < state_.K; ++j) {
          for (std::size_t k = 0; k <= std::min(i, j); ++k)
            Q(i, j) += student.across(i, k) * student.across(j, k);
        }
      }
    }
    return {std::move(student.along), std::move(Q), std::move(student.w), std::move(student.bias)};
  }

  void squared_norms(std::span<double> norms) const override {
    std::fill(norms.begin(), norms.end(), 0.0);
    const auto add = [norms](const simd::Rows& rows, std::size_t first, std::size_t count) {
      for (std::size_t row = first; row < first + count; ++row) {
        const double* weights = rows[row];
        for (std::size_t run = 0; run < norms.size(); ++run) norms[run] += weights[run] * weights[run];
      }
    };
    for (const simd::Rows* rows : {&state_.along, &state_.w, &state_.bias}) add(*rows, 0, rows->rows());
    for (std::size_t i = 0; i < state_.K; ++i) add(state_.across, i * (state_.K + 1), i + 1);
  }

  void replace(std::size_t run, const Snapshot& values, const Matrix& mixing) override {
    Matrix mixed = matrix_product(mixing, read(run).across);
    write(run, {values.along, orthonormalise_rows(mixed), values.w, values.bias});
  }

  void transfer(Transfer& io) override {
    io(prepared_, state_.seen, state_.along, state_.across, state_.w, state_.bias);
    io(state_.inputs, state_.rest, state_.teacher_values, state_.teacher_slopes, state_.noise);
    io(inputs_, lengths_, noise_);
  }

 private:
  void place_next_run() {
    write(prepared_, start_of(state_.runs, prepared_, state_.dynamics));
    ++prepared_;
  }

  void draw_block() {
    inputs_.normals(state_.inputs.span());
    lengths_.chi_squares(state_.rest.span(), state_.runs.setup.N - static_cast<double>(state_.M + state_.K));
    if (state_.noise.rows() > 0) noise_.normals(state_.noise.span());
    begin_block(state_);
  }

  Coordinates read(std::size_t run) const {
    const std::size_t K = state_.K;
    const std::size_t M = state_.M;
    Coordinates student{Matrix(K, M), Matrix(K, K), std::vector<double>(K), std::vector<double>(K)};
    for (std::size_t i = 0; i < K; ++i) {
      for (std::size_t m = 0; m < M; ++m) student.along(i, m) = state_.along[i * M + m][run];
      for (std::size_t k = 0; k <= i; ++k) student.across(i, k) = state_.across[i * (K + 1) + k][run];
      student.w[i] = state_.w[i][run];
      student.bias[i] = state_.bias[i][run];
    }
    return student;
  }

  void write(std::size_t run, const Coordinates& student) {
    const std::size_t K = state_.K;
    const std::size_t M = state_.M;
    for (std::size_t i = 0; i < K; ++i) {
      for (std::size_t m = 0; m < M; ++m) state_.along[i * M + m][run] = student.along(i, m);
      for (std::size_t k = 0; k <= i; ++k) state_.across[i * (K + 1) + k][run] = student.across(i, k);
      state_.w[i][run] = student.w[i];
      state_.bias[i][run] = student.bias[i];
    }
  }

  ReducedState state_;
  std::uint64_t prepared_ = 0;
  LaneStreams inputs_;
  LaneStreams lengths_;
  LaneStreams noise_;
};

}  // namespace

std::unique_ptr<Students> reduced_students(const Runs& runs, Dynamics dynamics, std::span<const double> eta) {
  return std::make_unique<ReducedStudents>(runs, dynamics, eta);
}

}  // namespace etasweep::online
