#include "models/batch/engines/direct_set.hpp"

#include <algorithm>

#include "models/batch/engines/householder.hpp"

namespace etasweep::batch {

DirectSet::DirectSet(const RunSetup& setup, std::uint32_t run)
    : setup_(setup), run_(run), inputs_(setup.key, run, Purpose::inputs), matrix_(0, setup.inputs) {}

Vector DirectSet::whitened(Vector weights) const {
  for (std::size_t j = 0; j < setup_.deviations.size(); ++j) weights[j] *= setup_.deviations[j];
  return weights;
}

// The direction is uniform, and the length gives the teacher's field variance 1.
void DirectSet::draw_teacher() {
  for (Vector* vector : {&teacher_, &weights_, &velocity_}) vector->resize(matrix_.stride());
  RunStream(setup_.key, run_, Purpose::teacher).normals({teacher_.data(), setup_.inputs});
  const Vector unscaled = whitened(teacher_);
  const double length = std::sqrt(dot(unscaled, unscaled.data()));
  for (double& weight : teacher_) weight /= length;
  whitened_teacher_ = whitened(teacher_);
}

void DirectSet::draw_example(std::size_t row) {
  matrix_.resize_rows(row + 1);
  const std::span<double> example = matrix_[row].first(setup_.inputs);
  if (setup_.binary_inputs) {
    inputs_.signs(example);
  } else {
    inputs_.normals(example);
  }
  for (std::size_t j = 0; j < setup_.deviations.size(); ++j) example[j] *= setup_.deviations[j];
  labels_[row] = dot(matrix_[row], teacher_.data());
  const double scale = 1 / std::sqrt(setup_.N);
  for (double& component : example) component *= scale;
}

bool DirectSet::draw(Budget& budget) {
  const std::size_t examples = setup_.examples;
  if (examples_drawn_ == examples) return true;
  matrix_.reserve_rows(padded(examples));
  labels_.resize(padded(examples));
  if (teacher_.empty()) draw_teacher();
  for (; examples_drawn_ < examples; ++examples_drawn_) {
    if (budget.spent()) return false;
    draw_example(examples_drawn_);
    budget.spend(6 * setup_.N + 100);
  }
  matrix_.resize_rows(padded(examples));
  RunStream noise(setup_.key, run_, Purpose::noise);
  make_labels(setup_, noise, {labels_.data(), examples});
  const double root = std::sqrt(setup_.N);
  for (double& label : labels_) label /= root;
  return true;
}

DirectSet::Slope DirectSet::slope_by_examples(const Vector& weights) const {
  static_assert(block % rows_at_once == 0);
  Slope slope{.gradient = Vector(matrix_.stride())};
  slope.residual = dense_gradient({.rows = matrix_.rows(),
                                   .stride = matrix_.stride(),
                                   .matrix = matrix_[0].data(),
                                   .labels = labels_.data(),
                                   .weights = weights.data(),
                                   .gradient = slope.gradient.data()});
  return slope;
}

// The loss is quadratic, so B carries its slope over from any one point. The point is H w*, which keeps the
// residual accurate where it goes to 0: for a linear teacher without noise.
DirectSet::Slope DirectSet::slope_by_gram() {
  Vector offset(teacher_.size());
  for (std::size_t j = 0; j < offset.size(); ++j) offset[j] = setup_.moments.H * teacher_[j];
  if (at_target_.gradient.empty()) at_target_ = slope_by_examples(offset);
  for (std::size_t j = 0; j < offset.size(); ++j) offset[j] -= weights_[j];
  Slope slope{.gradient = gram_.times(offset)};
  add_multiple(1, at_target_.gradient, slope.gradient.data());
  const double change = dot(offset, at_target_.gradient.data()) + dot(offset, slope.gradient.data());
  slope.residual = std::max(0.0, at_target_.residual + change);
  return slope;
}

// Forming B costs as much as N/10 steps. The choice may not depend on how long the run will be, so it is put
// off just far enough to spare the runs of a few steps.
bool DirectSet::step(Observation& seen, Budget& budget) {
  const bool by_gram = setup_.examples > setup_.inputs && steps_ > 3 + setup_.inputs / 1024;
  if (by_gram && !gram_.advance(matrix_, budget)) return false;
  const Slope slope = by_gram ? slope_by_gram() : slope_by_examples(weights_);
  seen = observe(whitened(weights_), whitened_teacher_, setup_.moments.H);
  seen.residual = slope.residual;
  const auto [eta, decay, momentum] = setup_.descent;
  for (std::size_t j = 0; j < setup_.inputs; ++j) {
    velocity_[j] = momentum * velocity_[j] + eta * (slope.gradient[j] - decay * weights_[j]);
    weights_[j] += velocity_[j];
  }
  ++steps_;
  budget.spend(0.4 * (by_gram ? setup_.N / 2 : setup_.P) * (setup_.N + 16) + 200);
  return true;
}

double DirectSet::squared_step() const {
  const Vector step = whitened(velocity_);
  return dot(step, step.data());
}

bool DirectSet::solve(FixedPoint& /*result*/, Budget& /*budget*/) {
  require(false, "the direct engine finds its fixed point from the singular values");
  return false;
}

PaddedMatrix DirectSet::initial_frame() const {
  if (setup_.measure == MeasureKind::stability || setup_.measure == MeasureKind::critical) return {};
  const bool isotropic = setup_.deviations.empty();
  PaddedMatrix frame(setup_.inputs, isotropic ? 1 : setup_.inputs);
  for (std::size_t j = 0; j < setup_.inputs; ++j) {
    frame[j][isotropic ? 0 : j] = isotropic ? teacher_[j] : setup_.deviations[j];
  }
  return frame;
}

bool DirectSet::bidiagonalise(Bidiagonal& result, Budget& budget) {
  if (result.labels.empty()) {
    gram_ = {};
    result.labels = labels_;
    result.frame = initial_frame();
  }
  if (!advance_householder(matrix_, setup_.examples, result, budget)) return false;
  matrix_ = PaddedMatrix(0, setup_.inputs);  // Frees the memory, and keeps saved states small.
  return true;
}

std::span<const double> DirectSet::whitened_teacher() const { return whitened_teacher_; }

void DirectSet::transfer(Transfer& io) {
  io(inputs_, examples_drawn_, matrix_, labels_, teacher_, whitened_teacher_, weights_, velocity_);
  io(steps_, gram_, at_target_);
}

}  // namespace etasweep::batch
