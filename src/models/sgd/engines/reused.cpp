// Gradients of examples that are held: the rows of a file, or a set that the run draws.
#include <cmath>

#include "models/sgd/eigenbasis.hpp"
#include "models/sgd/engines/gradients.hpp"
#include "models/sgd/loss.hpp"

namespace etasweep::sgd {
namespace {

// Onto the span of orthonormal rows.
void project_onto(const PaddedMatrix& basis, std::span<double> x, Budget& budget) {
  Vector opposite(x.size());
  training::dense_gradient({.rows = basis.rows(),
                            .stride = basis.stride(),
                            .matrix = basis[0].data(),
                            .weights = x.data(),
                            .gradient = opposite.data()});
  for (std::size_t k = 0; k < x.size(); ++k) x[k] = -opposite[k];
  budget.spend(0.4 * static_cast<double>(basis.values().size()));
}

class ReusedGradients : public Gradients {
 public:
  std::optional<double> next(const Vector& weights, Vector& gradient, Budget& budget) final {
    const auto [inputs, labels] = examples();
    const std::span<const std::uint32_t> batch = sampler_.next();
    std::ranges::fill(gradient, 0);
    training::dense_gradient({.rows = batch.size(),
                              .stride = inputs.stride,
                              .matrix = inputs.data,
                              .labels = setup_.measure == MeasureKind::curve ? labels.data() : nullptr,
                              .weights = weights.data(),
                              .gradient = gradient.data(),
                              .picks = batch.data()});
    budget.spend(setup_.step_cost);
    return -1 / static_cast<double>(batch.size());
  }

  void rewind() final { sampler_ = {setup_.batches, setup_.key, run_}; }

  std::vector<training::Errors> errors(View weights, Budget& budget) final {
    const std::vector<double> et = mean_losses(examples(), weights), eg = test_errors(weights);
    std::vector<training::Errors> all(weights.rows);
    for (std::size_t i = 0; i < weights.rows; ++i) all[i] = {eg[i], et[i]};
    budget.spend(0.06 * (setup_.batches.examples + setup_.test_examples) * (setup_.N + 16) *
                 static_cast<double>(padded(weights.rows)));
    return all;
  }

  void transfer(Transfer& io) override { io(sampler_); }

 protected:
  ReusedGradients(const RunSetup& setup, std::uint32_t run)
      : setup_(setup), run_(run), sampler_(setup.batches, setup.key, run) {}

  virtual Examples examples() const = 0;
  virtual std::vector<double> test_errors(View weights) const = 0;

  const RunSetup& setup_;

 private:
  std::uint32_t run_;
  training::Sampler sampler_;
};

class FileGradients final : public ReusedGradients {
 public:
  FileGradients(const RunSetup& setup, std::uint32_t run) : ReusedGradients(setup, run) {}

  bool prepare(Budget& /*budget*/) override {
    if (!basis_ && setup_.measure != MeasureKind::curve) basis_ = eigenbasis_of(setup_.request.point);
    return true;
  }

  void project(std::span<double> departure, Budget& budget) const override {
    if (basis_->rank() < setup_.inputs) project_onto(basis_->eigenvectors(), departure, budget);
  }

 private:
  Examples examples() const override { return setup_.data->examples; }

  std::vector<double> test_errors(View weights) const override {
    return setup_.test ? mean_losses(setup_.test->examples, weights)
                       : std::vector(weights.rows, not_a_number);
  }

  std::shared_ptr<const Eigenbasis> basis_;
};

class DrawnGradients final : public ReusedGradients {
 public:
  DrawnGradients(const RunSetup& setup, std::uint32_t run)
      : ReusedGradients(setup, run),
        rows_(static_cast<std::size_t>(setup.batches.examples)),
        source_(*setup.population, setup.key, run),
        inputs_(0, setup.inputs),
        span_(0, setup.inputs) {
    const auto varying =
        std::ranges::count_if(setup.population->deviations, [](double value) { return value > 0; });
    needs_span_ = setup.measure != MeasureKind::curve && rows_ < static_cast<std::size_t>(varying);
  }

  bool prepare(Budget& budget) override { return draw(budget) && (!needs_span_ || orthogonalise(budget)); }

  void project(std::span<double> departure, Budget& budget) const override {
    if (needs_span_) project_onto(span_, departure, budget);
    drop_idle_inputs(*setup_.population, departure);
  }

  void transfer(Transfer& io) override {
    ReusedGradients::transfer(io);
    io(source_, inputs_, labels_, span_);
  }

 private:
  Examples examples() const override { return {inputs_.view(), labels_}; }

  std::vector<double> test_errors(View weights) const override {
    std::vector<double> eg(weights.rows);
    for (std::size_t i = 0; i < weights.rows; ++i) eg[i] = population_error(*setup_.population, weights[i]);
    return eg;
  }

  bool draw(Budget& budget) {
    const std::size_t most = 1 + 4096 / inputs_.stride();
    for (std::size_t done = labels_.size(); done < rows_; done = labels_.size()) {
      if (budget.spent()) return false;
      if (done == 0) inputs_.reserve_rows(rows_);
      const std::size_t count = std::min(most, rows_ - done);
      inputs_.resize_rows(done + count);
      labels_.resize(done + count);
      source_.draw(inputs_.view().row_range(done, count), &labels_[done]);
      budget.spend(3 * static_cast<double>(count * inputs_.stride()));
    }
    return true;
  }

  // Gram and Schmidt's method, twice over, which leaves the rows orthogonal to rounding.
  bool orthogonalise(Budget& budget) {
    for (std::size_t done = span_.rows(); done < rows_; ++done) {
      if (budget.spent()) return false;
      Vector row(inputs_[done].begin(), inputs_[done].end());
      for (int pass = 0; pass < 2 && done > 0; ++pass) {
        Vector known = row;
        project_onto(span_, known, budget);
        add_multiple(-1, known, row.data());
      }
      span_.resize_rows(done + 1);
      const double length = std::sqrt(dot(row, row.data()));
      if (length > 1e-14 * std::sqrt(dot(inputs_[done], inputs_[done].data())))
        add_multiple(1 / length, row, span_[done].data());
    }
    return true;
  }

  std::size_t rows_;
  bool needs_span_ = false;
  training::GaussianExamples source_;
  PaddedMatrix inputs_;
  Vector labels_;
  PaddedMatrix span_;  // Orthonormal rows with the span of the inputs.
};

}  // namespace

std::unique_ptr<Gradients> reused_gradients(const RunSetup& setup, std::uint32_t run) {
  if (setup.source == Source::file) return std::make_unique<FileGradients>(setup, run);
  return std::make_unique<DrawnGradients>(setup, run);
}

}  // namespace etasweep::sgd
