// The direct engine for wide networks, and for those with N ≤ K + M. It is the same learning rule, arranged
// as matrix products: J stays as it is for a block of examples, and the steps a_s ξ_s since then reach a
// later field through the overlaps of the examples,
//
//     x_t = J·ξ_t + Σ_{s<t} a_s (ξ_s·ξ_t).
#include <algorithm>
#include <numeric>

#include "models/online/engines/coordinates.hpp"
#include "numerics/product.hpp"
#include "random/streams.hpp"

namespace etasweep::online {
namespace {

/// Results depend on this number in their last bits.
constexpr std::size_t wide_block = 24;

/// Unit vectors that are drawn a few at a time: orthonormal if there is room for all, and else independent.
class Directions {
 public:
  /// If `are_axes` and there is room, they are the first axes of the inputs, and nothing is drawn.
  Directions(std::size_t count, std::size_t N, bool are_axes)
      : rows_(count, N), are_axes_(are_axes && count <= N), drawn_(are_axes_ ? count : 0) {
    for (std::size_t j = 0; j < drawn_; ++j) rows_(j, j) = 1;
  }

  bool are_axes() const { return are_axes_; }
  bool are_orthogonal() const { return rows_.rows() <= rows_.columns(); }
  const Matrix& rows() const { return rows_; }

  /// True if all were drawn already. Gram and Schmidt, twice over.
  bool draw(RunStream& stream) {
    if (drawn_ == rows_.rows()) return true;
    const MutableView all = rows_.view();
    const MutableView next = all.row_range(drawn_, 1);
    stream.normals(next[0]);
    Matrix shares(1, drawn_);
    for (int pass = 0; pass < 2 && are_orthogonal(); ++pass) {
      multiply(next, transposed(all.row_range(0, drawn_)), shares.view());
      for (double& share : shares.values()) share = -share;
      add_product(shares, all.row_range(0, drawn_), next);
    }
    normalise(next[0]);
    ++drawn_;
    return false;
  }

  static void normalise(std::span<double> vector) {
    const double scale = 1 / std::sqrt(std::inner_product(vector.begin(), vector.end(), vector.begin(), 0.0));
    for (double& component : vector) component *= scale;
  }

  void transfer(Transfer& io) {
    io(drawn_);
    if (!are_axes_) io.raw(rows_.values().data(), rows_.values().size_bytes());
  }

 private:
  Matrix rows_;
  bool are_axes_;
  std::uint64_t drawn_;
};

bool is_diagonal(const Matrix& square) {
  const auto filled = std::ranges::count_if(square.values(), [](double value) { return value != 0; });
  return static_cast<std::size_t>(filled) <= square.rows();
}

class WideStudent final : public Students {
 public:
  WideStudent(const Runs& runs, Dynamics dynamics, double eta)
      : runs_(runs),
        setup_(runs.setup),
        K_(setup_.K),
        M_(setup_.M),
        N_(static_cast<std::size_t>(setup_.N)),
        dynamics_(dynamics),
        step_(eta / setup_.N),
        w_step_(runs.second_layer_step(setup_.eta_w)),
        bias_step_(runs.second_layer_step(setup_.eta_bias)),
        has_exact_start_(dynamics == Dynamics::full && !setup_.random_start && !runs.is_crowded()),
        orientation_(runs.key, runs.first, Purpose::teacher),
        start_(runs.key, runs.first, Purpose::start),
        inputs_(runs.key, runs.first, Purpose::inputs),
        noise_(runs.key, runs.first, Purpose::noise),
        // Gaussian examples are isotropic, so the teacher may as well lie along the axes.
        frame_(M_ + (has_exact_start_ ? K_ : 0), N_, !setup_.binary_inputs),
        own_frame_(dynamics == Dynamics::full && setup_.random_start ? K_ : 0, N_, false),
        is_on_axes_(frame_.are_axes() && is_diagonal(runs.teacher)),
        J_(N_, K_),
        w_(setup_.start.w),
        bias_(setup_.start.bias),
        examples_(wide_block, N_),
        overlaps_(wide_block, wide_block),
        fields_(wide_block, K_),
        pushes_(wide_block, K_),
        teacher_values_(wide_block, M_),
        teacher_slopes_(wide_block, M_),
        values_(K_),
        slopes_(K_) {}

  bool prepare() override {
    if (is_ready_) return true;
    if (!frame_.draw(orientation_) || !own_frame_.draw(start_)) return false;
    place_teacher();
    dynamics_ == Dynamics::full ? place_student() : draw_departure();
    return is_ready_ = true;
  }

  void learn(std::uint64_t examples) override {
    for (; examples > 0; --examples, ++seen_) {
      if (pending_ == 0) begin_block();
      take_step(pending_++);
      if (pending_ == wide_block) end_block();
    }
  }

  Snapshot snapshot(std::size_t /*run*/) const override {
    const Matrix J = present_weights();
    Snapshot student{.Q = Matrix(K_, K_), .w = w_, .bias = bias_, .R = Matrix(K_, M_)};
    multiply(transposed(J.view()), J, student.Q.view());
    multiply(transposed(J.view()), B_, student.R.view());
    if (frame_.are_orthogonal()) return student;
    student.T = Matrix(M_, M_);
    multiply(transposed(B_.view()), B_, student.T.view());
    return student;
  }

  void squared_norms(std::span<double> norms) const override {
    norms[0] = squared_length_;
    for (std::size_t i = 0; i < K_; ++i) norms[0] += w_[i] * w_[i] + bias_[i] * bias_[i];
  }

  void replace(std::size_t /*run*/, const Snapshot& /*values*/, const Matrix& /*mixing*/) override {
    require(false, "a wide or crowded network's runs have no zero modes");
  }

  void scale(std::size_t /*run*/, double factor) override {
    for (const std::span<double> part :
         {J_.values(), fields_.values(), pushes_.values(), std::span(w_), std::span(bias_)}) {
      for (double& value : part) value *= factor;
    }
    squared_length_ *= factor * factor;
  }

  void transfer(Transfer& io) override {
    io(is_ready_, seen_, pending_, kept_, squared_length_, frame_, own_frame_, w_, bias_, noise_block_);
    for (Matrix* matrix :
         {&J_, &examples_, &overlaps_, &fields_, &pushes_, &teacher_values_, &teacher_slopes_})
      io.raw(matrix->values().data(), matrix->values().size_bytes());
    io(orientation_, start_, inputs_, noise_);
    if (io.is_reading() && is_ready_) place_teacher();
  }

 private:
  /// Adds to each column of `units` the combination of directions that its row of `coordinates` gives.
  static void add_directions(const Matrix& coordinates, View directions, Matrix& units) {
    for (std::size_t i = 0; i < coordinates.rows(); ++i) {
      for (std::size_t c = 0; c < coordinates.columns(); ++c) {
        if (coordinates(i, c) == 0) continue;
        for (std::size_t j = 0; j < units.rows(); ++j) units(j, i) += coordinates(i, c) * directions[c][j];
      }
    }
  }

  void place_teacher() {
    B_ = Matrix(N_, M_);
    add_directions(runs_.teacher, frame_.rows().view(), B_);
  }

  void place_student() {
    if (setup_.random_start)
      return add_directions(triangular_factor(setup_.start.Q), own_frame_.rows().view(), J_);
    if (has_exact_start_) {
      const Coordinates start = start_of(runs_, 0, dynamics_);
      add_directions(start.along, frame_.rows().view(), J_);
      return add_directions(start.across, frame_.rows().view().row_range(M_, K_), J_);
    }
    // Each unit has its length and the overlap with its own teacher unit, and is random otherwise.
    std::vector<double> across(N_);
    for (std::size_t i = 0; i < K_; ++i) {
      start_.normals(across);
      const std::span<const double> own = frame_.rows().view()[std::min(i, M_ - 1)];
      const double along = i < M_ ? setup_.start.R(i, i) / runs_.teacher(i, i) : 0;
      const double share = i < M_ ? std::inner_product(own.begin(), own.end(), across.begin(), 0.0) : 0;
      for (std::size_t j = 0; j < N_; ++j) across[j] -= share * own[j];
      Directions::normalise(across);
      const double rest = std::sqrt(std::max(setup_.start.Q(i, i) - along * along, 0.0));
      for (std::size_t j = 0; j < N_; ++j) J_(j, i) = along * own[j] + rest * across[j];
    }
  }

  /// Each unit departs by about 1, and so do its trained w and bias.
  void draw_departure() {
    start_.normals(J_.values());
    for (double& weight : J_.values()) {
      weight /= std::sqrt(setup_.N);
      squared_length_ += weight * weight;
    }
    w_.assign(K_, 0);
    bias_.assign(K_, 0);
    if (setup_.trains_w()) start_.normals(w_);
    if (setup_.trains_bias()) start_.normals(bias_);
  }

  void begin_block() {
    setup_.binary_inputs ? inputs_.signs(examples_.values()) : inputs_.normals(examples_.values());
    if (setup_.noise != 0) noise_.normals(noise_block_);
    multiply(examples_, transposed(examples_.view()), overlaps_.view());
    multiply(examples_, J_, fields_.view());
    if (!is_on_axes_) multiply(examples_, B_, teacher_values_.view());
    for (std::size_t t = 0; t < wide_block; ++t) {
      for (std::size_t n = 0; n < M_; ++n) {
        const double field = is_on_axes_ ? runs_.teacher(n, n) * examples_(t, n) : teacher_values_(t, n);
        teacher_values_(t, n) = field + setup_.phi[n];
      }
    }
    setup_.teacher_activation->function->apply(
        teacher_values_.values(), teacher_values_.values().data(),
        dynamics_ == Dynamics::full ? nullptr : teacher_slopes_.values().data());
  }

  void take_step(std::size_t t) {
    const MutableView field = fields_.view().row_range(t, 1);
    const std::span<double> x = field[0];
    for (double& part : x) part *= kept_;
    add_product(overlaps_.view().row_range(t, 1).column_range(0, t), pushes_.view().row_range(0, t), field);
    const bool full = dynamics_ == Dynamics::full;
    const double error = full ? full_error(t) : linearised_error(t);
    const double* const outputs = full ? values_.data() : &teacher_values_(t, 0);
    const double* const slopes = full ? slopes_.data() : &teacher_slopes_(t, 0);
    const double* const gains = full ? w_.data() : setup_.v.data();

    const double step = runs_.step_at(step_, seen_);
    if (setup_.weight_decay != 0) {
      const double keep = 1 - step * setup_.weight_decay;
      kept_ *= keep;
      for (double& push : pushes_.values().first(t * K_)) push *= keep;
    }
    double* const pushes = &pushes_(t, 0);
    for (std::size_t i = 0; i < K_; ++i) pushes[i] = gains[i] * slopes[i] * error;
    for (std::size_t i = 0; setup_.trains_bias() && i < K_; ++i) bias_[i] += bias_step_ * pushes[i];
    for (std::size_t i = 0; setup_.trains_w() && i < K_; ++i)
      w_[i] += w_step_ * (outputs[i] * error - setup_.weight_decay_w * w_[i]);
    for (std::size_t i = 0; i < K_; ++i) pushes[i] *= step;
    for (std::size_t i = 0; !full && i < K_; ++i)
      squared_length_ += pushes[i] * (2 * x[i] + pushes[i] * overlaps_(t, t));
  }

  double full_error(std::size_t t) {
    for (std::size_t i = 0; i < K_; ++i) values_[i] = fields_(t, i) + bias_[i];
    setup_.activation->function->apply(values_, values_.data(), slopes_.data());
    return setup_.noise * noise_block_[t] +
           std::inner_product(setup_.v.begin(), setup_.v.end(), &teacher_values_(t, 0), 0.0) -
           std::inner_product(w_.begin(), w_.end(), values_.begin(), 0.0);
  }

  double linearised_error(std::size_t t) const {
    double error = 0;
    for (std::size_t i = 0; i < K_; ++i)
      error -=
          setup_.v[i] * teacher_slopes_(t, i) * (fields_(t, i) + bias_[i]) + teacher_values_(t, i) * w_[i];
    return error;
  }

  void add_pending_steps(Matrix& J) const {
    if (kept_ != 1) {
      for (double& weight : J.values()) weight = std::abs(weight) < negligible_weight ? 0 : kept_ * weight;
    }
    add_product(transposed(examples_.view().row_range(0, pending_)), pushes_.view().row_range(0, pending_),
                J.view());
  }

  Matrix present_weights() const {
    Matrix J = J_;
    add_pending_steps(J);
    return J;
  }

  void end_block() {
    add_pending_steps(J_);
    pending_ = 0;
    kept_ = 1;
    // The running sum would lose its digits as a departure shrinks.
    if (dynamics_ == Dynamics::full || seen_ / wide_block % 4 != 0) return;
    squared_length_ = std::inner_product(J_.values().begin(), J_.values().end(), J_.values().begin(), 0.0);
  }

  const Runs& runs_;
  const Setup& setup_;
  const std::size_t K_, M_, N_;
  const Dynamics dynamics_;
  const double step_, w_step_, bias_step_;
  const bool has_exact_start_;  ///< All of Q0 and R0 hold, in a frame of M + K directions.

  RunStream orientation_, start_, inputs_, noise_;
  Directions frame_;
  Directions own_frame_;  ///< Of a student with a random start.
  const bool is_on_axes_;
  bool is_ready_ = false;
  Matrix B_;  ///< N×M.
  Matrix J_;  ///< N×K, at the start of the block.
  std::vector<double> w_, bias_;
  std::uint64_t seen_ = 0;
  double squared_length_ = 0;  ///< Of J, under the linearised dynamics.

  // The current block, with a row for each example.
  std::uint64_t pending_ = 0;  ///< The steps that are not yet in J.
  double kept_ = 1;            ///< What weight decay has left of J since.
  Matrix examples_, overlaps_, fields_, pushes_, teacher_values_, teacher_slopes_;
  std::array<double, wide_block> noise_block_{};

  std::vector<double> values_, slopes_;  ///< Of one example.
};

}  // namespace

std::unique_ptr<Students> wide_student(const Runs& runs, Dynamics dynamics, double eta) {
  return std::make_unique<WideStudent>(runs, dynamics, eta);
}

}  // namespace etasweep::online
