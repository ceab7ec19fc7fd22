// The direct engine: all N weights of one run's student, and examples of N components.
#include <algorithm>
#include <array>

#include "models/online/engines/coordinates.hpp"
#include "models/online/engines/long_vectors.hpp"
#include "random/streams.hpp"
#include "simd/rows.hpp"

namespace etasweep::online {
namespace {

/// Noise is drawn, and negligible weights are dropped, once in this many examples.
constexpr std::size_t direct_block = 256;

class DirectStudent final : public Students {
 public:
  DirectStudent(const Runs& runs, Dynamics dynamics, double eta)
      : runs_(runs),
        setup_(runs.setup),
        K_(setup_.K),
        M_(setup_.M),
        N_(static_cast<std::size_t>(setup_.N)),
        length_((N_ + long_vector_padding - 1) / long_vector_padding * long_vector_padding),
        dynamics_(dynamics),
        step_(eta / setup_.N),
        w_step_(runs.second_layer_step(setup_.eta_w)),
        bias_step_(runs.second_layer_step(setup_.eta_bias)),
        start_(start_of(runs, 0, dynamics)),
        w_(start_.w),
        bias_(start_.bias),
        orientation_(runs.key, runs.first, Purpose::teacher),
        inputs_(runs.key, runs.first, Purpose::inputs),
        noise_(runs.key, runs.first, Purpose::noise),
        in_frame_(M_),
        fields_(M_ + K_),
        values_(M_ + K_),
        slopes_(M_ + K_) {}

  /// Draws the frame of coordinates.hpp a direction at a time, and then places the student's units in it. The
  /// frame is uniformly oriented, so that binary inputs see a teacher with no special axes.
  bool prepare() override {
    if (prepared_ < M_ + K_) {
      draw_direction(prepared_++);
    } else if (prepared_ < M_ + 2 * K_) {
      place_unit(M_ + 2 * K_ - ++prepared_);
    }
    return prepared_ == M_ + 2 * K_;
  }

  void learn(std::uint64_t examples) override {
    input_.resize(length_);
    for (; examples > 0; --examples, ++seen_) {
      if (seen_ % direct_block == 0) begin_block();
      const std::span<double> components(input_.data(), N_);
      setup_.binary_inputs ? inputs_.signs(components) : inputs_.normals(components);
      present_step_ = runs_.step_at(step_, seen_);
      find_fields();
      dynamics_ == Dynamics::full ? take_full_step() : take_linearised_step();
    }
  }

  Snapshot snapshot(std::size_t /*run*/) const override {
    Snapshot student{Matrix(K_, M_), Matrix(K_, K_), w_, bias_};
    for (std::size_t i = 0; i < K_; ++i) {
      for (std::size_t m = 0; m < M_; ++m) student.along(i, m) = long_dot(J(i), vectors_[m]);
      for (std::size_t k = 0; k <= i; ++k) student.Q(i, k) = student.Q(k, i) = long_dot(J(i), J(k));
    }
    return student;
  }

  void squared_norms(std::span<double> norms) const override {
    norms[0] = 0;
    for (std::size_t i = 0; i < K_; ++i)
      norms[0] += long_dot(J(i), J(i)) + w_[i] * w_[i] + bias_[i] * bias_[i];
  }

  void replace(std::size_t run, const Snapshot& values, const Matrix& mixing) override {
    const Matrix carried = matrix_product(mixing, snapshot(run).along);
    std::vector<LongVector> mixed(K_, LongVector(length_));
    for (std::size_t i = 0; i < K_; ++i) {
      for (std::size_t k = 0; k < K_; ++k) long_update(mixed[i], 1, mixing(i, k), J(k));
      for (std::size_t m = 0; m < M_; ++m) {
        long_update(mixed[i], 1, values.along(i, m) - carried(i, m), vectors_[m]);
      }
    }
    for (std::size_t i = 0; i < K_; ++i) J(i) = std::move(mixed[i]);
    w_ = values.w;
    bias_ = values.bias;
  }

  void transfer(Transfer& io) override {
    io(prepared_, seen_, vectors_, w_, bias_, noise_block_, orientation_, inputs_, noise_);
  }

 private:
  using LongVector = simd::AlignedVector<double>;

  LongVector& J(std::size_t i) { return vectors_[M_ + i]; }
  const LongVector& J(std::size_t i) const { return vectors_[M_ + i]; }

  /// Gram and Schmidt, twice over: once leaves too much rounding where N is barely above M + K.
  void draw_direction(std::size_t index) {
    LongVector& direction = vectors_.emplace_back(length_);
    orientation_.normals({direction.data(), N_});
    for (int pass = 0; pass < 2; ++pass) {
      for (std::size_t j = 0; j < index; ++j) {
        long_update(direction, 1, -long_dot(direction, vectors_[j]), vectors_[j]);
      }
    }
    long_update(direction, 1 / std::sqrt(long_dot(direction, direction)), 0, direction);
  }

  /// Overwrites direction M + i with J_i. Only later units need that direction, so they are placed first.
  void place_unit(std::size_t i) {
    long_update(J(i), start_.across(i, i), 0, J(i));
    for (std::size_t k = 0; k < i; ++k) long_update(J(i), 1, start_.across(i, k), vectors_[M_ + k]);
    for (std::size_t m = 0; m < M_; ++m) long_update(J(i), 1, start_.along(i, m), vectors_[m]);
  }

  void begin_block() {
    if (setup_.noise != 0) noise_.normals(noise_block_);
    const auto drop_negligible = [](std::span<double> weights) {
      for (double& weight : weights) weight = std::abs(weight) < negligible_weight ? 0 : weight;
    };
    for (std::size_t i = 0; i < K_; ++i) drop_negligible(J(i));
    drop_negligible(w_);
    drop_negligible(bias_);
  }

  /// The teacher's M fields and then the student's K, each with its bias.
  void find_fields() {
    for (std::size_t n = 0; n < M_; ++n) {
      in_frame_[n] = long_dot(vectors_[n], input_);
      fields_[n] = setup_.phi[n];
      for (std::size_t m = 0; m <= n; ++m) fields_[n] += runs_.teacher(n, m) * in_frame_[m];
    }
    for (std::size_t i = 0; i < K_; ++i) fields_[M_ + i] = long_dot(J(i), input_) + bias_[i];
  }

  void activate(const ActivationForm* activation, std::size_t first, std::size_t count) {
    activation->function->apply({&fields_[first], count}, &values_[first], &slopes_[first]);
  }

  void take_full_step() {
    if (setup_.activation == setup_.teacher_activation) {
      activate(setup_.activation, 0, M_ + K_);
    } else {
      activate(setup_.teacher_activation, 0, M_);
      activate(setup_.activation, M_, K_);
    }
    double error = setup_.noise * noise_block_[seen_ % direct_block];
    for (std::size_t n = 0; n < M_; ++n) error += setup_.v[n] * values_[n];
    for (std::size_t i = 0; i < K_; ++i) error -= w_[i] * values_[M_ + i];
    for (std::size_t i = 0; i < K_; ++i)
      update_unit(i, w_[i] * slopes_[M_ + i] * error, values_[M_ + i] * error);
  }

  void take_linearised_step() {
    activate(setup_.activation, 0, M_);
    double error = 0;
    for (std::size_t i = 0; i < K_; ++i)
      error -= setup_.v[i] * slopes_[i] * fields_[M_ + i] + values_[i] * w_[i];
    for (std::size_t i = 0; i < K_; ++i) update_unit(i, setup_.v[i] * slopes_[i] * error, values_[i] * error);
  }

  void update_unit(std::size_t i, double delta, double w_gradient) {
    long_update(J(i), 1 - present_step_ * setup_.weight_decay, present_step_ * delta, input_);
    w_[i] += w_step_ * (w_gradient - setup_.weight_decay_w * w_[i]);
    bias_[i] += bias_step_ * delta;
  }

  const Runs& runs_;
  const Setup& setup_;
  const std::size_t K_, M_, N_, length_;
  const Dynamics dynamics_;
  const double step_, w_step_, bias_step_;
  const Coordinates start_;

  std::uint64_t prepared_ = 0;
  std::uint64_t seen_ = 0;
  std::vector<LongVector> vectors_;  ///< The teacher's frame, and then the student's units.
  std::vector<double> w_, bias_;
  std::array<double, direct_block> noise_block_{};
  RunStream orientation_, inputs_, noise_;

  // Working space for one example.
  double present_step_ = 0;
  LongVector input_;
  std::vector<double> in_frame_, fields_, values_, slopes_;
};

}  // namespace

std::unique_ptr<Students> direct_student(const Runs& runs, Dynamics dynamics, double eta) {
  return std::make_unique<DirectStudent>(runs, dynamics, eta);
}

}  // namespace etasweep::online
