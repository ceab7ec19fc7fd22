// The sharpness of a network, by Lanczos's iteration on exact products with the Hessian.
#pragma once

#include "models/mlp/engine/examples.hpp"
#include "models/mlp/engine/passes.hpp"
#include "models/training/lanczos.hpp"

namespace etasweep::mlp {

/// One reading. Each starts from the run's same random vector, so none depends on the readings before it.
class Sharpness {
 public:
  Sharpness(const RunSetup& setup, std::uint32_t run)
      : setup_(setup), probe_(setup.key, run, Purpose::probe) {}

  /// Every call has the same weights and examples.
  bool advance(const Vector& weights, const Examples& examples, Passes& passes, Budget& budget);

  /// gamma^2 times the largest eigenvalue of the mean loss's Hessian in W.
  double value() const;

  void transfer(Transfer& io) {
    io(probe_, basis_, direction_, product_, rows_done_, diagonal_, beside_, top_, is_done_);
  }

 private:
  void begin_product();
  void take_product(double examples);

  const RunSetup& setup_;
  RandomWeights probe_;
  training::LanczosBasis basis_;
  Vector direction_;  // The current basis vector, as a change of V.
  Vector product_;
  std::size_t rows_done_ = 0;
  std::vector<double> diagonal_;  // Of the tridiagonal matrix so far.
  std::vector<double> beside_;
  double top_ = 0;  // Its largest eigenvalue.
  bool is_done_ = false;
};

}  // namespace etasweep::mlp
