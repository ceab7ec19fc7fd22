// Gradients of fresh Gaussian examples. Both engines work with the whitened departure u = sqrt(Lambda) (w -
// w*).
#include <array>
#include <cmath>

#include "models/sgd/engines/gradients.hpp"
#include "models/sgd/engines/kernels.hpp"

namespace etasweep::sgd {
namespace {

class FreshGradients : public Gradients {
 public:
  std::vector<training::Errors> errors(View weights, Budget& budget) final {
    std::vector<training::Errors> all(weights.rows);
    for (std::size_t i = 0; i < weights.rows; ++i) {
      all[i].eg = population_error(population_, weights[i]);
      all[i].et = all[i].eg + population_.noise * population_.noise / 2;
      budget.spend(setup_.N + 100);
    }
    return all;
  }

  void project(std::span<double> departure, Budget& /*budget*/) const final {
    drop_idle_inputs(population_, departure);
  }

 protected:
  FreshGradients(const RunSetup& setup, std::uint32_t run)
      : setup_(setup), population_(*setup.population), run_(run), departure_(padded(setup.inputs)) {}

  RunStream stream_for(Purpose purpose) const { return {setup_.key, run_, purpose}; }

  WhitenedSums find_departure(const Vector& weights, const Vector& probe) {
    return whiten({population_.deviations, weights.data(), population_.teacher.data(), probe.data(),
                   departure_.data()});
  }

  const RunSetup& setup_;
  const training::Population& population_;
  std::uint32_t run_;
  Vector departure_;
};

// A batch's residuals are normal with the variance s^2 = |u|^2 + noise^2, and their squares sum to s^2 c,
// where c is chi-squared with B degrees of freedom. Given the residuals, the whitened inputs are normal too,
// so their sum weighted by the residuals is, with one standard normal vector z,
//
//     c u + sqrt(c) (s z - u (u z) / (s + noise)).
class ReducedGradients final : public FreshGradients {
 public:
  ReducedGradients(const RunSetup& setup, std::uint32_t run) : FreshGradients(setup, run) {}

  std::optional<double> next(const Vector& weights, Vector& gradient, Budget& budget) override {
    if (used_ == lengths_.size()) {
      length_stream_.chi_squares(lengths_, setup_.batches.size);
      used_ = 0;
    }
    const double c = lengths_[used_++], root = std::sqrt(c), noise = population_.noise;
    normal_stream_.normals(gradient);
    const auto [squared, along] = find_departure(weights, gradient);
    const double s = std::sqrt(squared + noise * noise);
    colour(population_.deviations, s > 0 ? c - root * along / (s + noise) : 0, departure_.data(), root * s,
           gradient.data());
    budget.spend(setup_.step_cost);
    return 1 / setup_.batches.size;
  }

  void rewind() override {
    normal_stream_ = stream_for(Purpose::inputs);
    length_stream_ = stream_for(Purpose::input_lengths);
    used_ = lengths_.size();
  }

  void transfer(Transfer& io) override { io(normal_stream_, length_stream_, lengths_, used_); }

 private:
  RunStream normal_stream_ = stream_for(Purpose::inputs);
  RunStream length_stream_ = stream_for(Purpose::input_lengths);
  std::array<double, 32> lengths_{};
  std::size_t used_ = lengths_.size();
};

// Draws every example, a few at a time, so that they never leave the first-level cache.
class DirectGradients final : public FreshGradients {
 public:
  DirectGradients(const RunSetup& setup, std::uint32_t run)
      : FreshGradients(setup, run),
        batch_size_(static_cast<std::size_t>(setup.batches.size)),
        examples_(std::clamp<std::size_t>(1024 / departure_.size(), 1, batch_size_), setup.inputs),
        labels_(examples_.rows()) {}

  std::optional<double> next(const Vector& weights, Vector& gradient, Budget& budget) override {
    find_departure(weights, weights);
    if (drawn_ == 0) std::ranges::fill(gradient, 0);
    for (const std::size_t most = examples_.rows(); drawn_ < batch_size_; drawn_ += most) {
      if (budget.spent()) return std::nullopt;
      const std::size_t count = std::min(most, batch_size_ - drawn_);
      input_stream_.normals(examples_.values().first(count * examples_.stride()));
      std::ranges::fill(labels_, 0);
      training::add_noise(population_.noise, noise_stream_, {labels_.data(), count});
      training::dense_gradient({.rows = count,
                                .stride = examples_.stride(),
                                .matrix = examples_[0].data(),
                                .labels = labels_.data(),
                                .weights = departure_.data(),
                                .gradient = gradient.data()});
      budget.spend(setup_.step_cost * static_cast<double>(count) / setup_.batches.size);
    }
    drawn_ = 0;
    colour(population_.deviations, 0, gradient.data(), 1, gradient.data());
    return -1 / setup_.batches.size;
  }

  void rewind() override {
    input_stream_ = stream_for(Purpose::inputs);
    noise_stream_ = stream_for(Purpose::noise);
  }

  void transfer(Transfer& io) override { io(input_stream_, noise_stream_, drawn_); }

 private:
  std::size_t batch_size_;
  PaddedMatrix examples_;
  Vector labels_;
  RunStream input_stream_ = stream_for(Purpose::inputs);
  RunStream noise_stream_ = stream_for(Purpose::noise);
  std::size_t drawn_ = 0;  // Of this batch.
};

}  // namespace

std::unique_ptr<Gradients> fresh_gradients(const RunSetup& setup, std::uint32_t run) {
  if (setup.request.engine == Engine::reduced) return std::make_unique<ReducedGradients>(setup, run);
  return std::make_unique<DirectGradients>(setup, run);
}

double population_error(const training::Population& population, std::span<const double> weights) {
  double sum = 0;
  for (std::size_t k = 0; k < population.size; ++k) {
    const double departure = population.deviations[k] * (weights[k] - population.teacher[k]);
    sum += departure * departure;
  }
  return sum / 2;
}

void drop_idle_inputs(const training::Population& population, std::span<double> weights) {
  for (std::size_t k = 0; k < population.size; ++k) {
    if (population.deviations[k] == 0) weights[k] = 0;
  }
}

}  // namespace etasweep::sgd
