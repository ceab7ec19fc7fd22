// The direct engine: the whole P x N matrix of inputs, and gradient descent on it as the model defines it.
#pragma once

#include "models/batch/engines/gram.hpp"
#include "models/batch/engines/training_set.hpp"

namespace etasweep::batch {

class DirectSet final : public TrainingSet {
 public:
  DirectSet(const RunSetup& setup, std::uint32_t run);

  bool draw(Budget& budget) override;
  bool step(Observation& seen, Budget& budget) override;
  double squared_step() const override;
  bool solves_directly() const override { return false; }
  bool solve(FixedPoint& result, Budget& budget) override;
  bool bidiagonalise(Bidiagonal& result, Budget& budget) override;
  std::span<const double> whitened_teacher() const override;
  void transfer(Transfer& io) override;

  /// The drawn A, y and w*, with padding, until `bidiagonalise` is called.
  const PaddedMatrix& matrix() const { return matrix_; }
  const Vector& labels() const { return labels_; }
  const Vector& teacher() const { return teacher_; }

 private:
  struct Slope {
    Vector gradient;      // A^T (y - A w)
    double residual = 0;  // |y - A w|^2

    void transfer(Transfer& io) { io(gradient, residual); }
  };

  void draw_teacher();
  void draw_example(std::size_t row);
  Vector whitened(Vector weights) const;
  Slope slope_by_examples(const Vector& weights) const;
  Slope slope_by_gram();
  PaddedMatrix initial_frame() const;

  const RunSetup& setup_;
  std::uint32_t run_;
  RunStream inputs_;
  std::size_t examples_drawn_ = 0;
  PaddedMatrix matrix_;
  Vector labels_;
  Vector teacher_;
  Vector whitened_teacher_;
  Vector weights_;
  Vector velocity_;
  std::size_t steps_ = 0;
  Gram gram_;
  Slope at_target_;  // At w = H w*.
};

}  // namespace etasweep::batch
