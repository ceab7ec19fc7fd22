// The reduced engine. Rotations that change no result bring a Gaussian X to tridiagonal form, with the
// teacher along the first axis and the labels in the first two rows. With h the P teacher fields and z the
// labels,
//
//     X[0, 0] = |h|,    labels = (h.z / |h|, the length of the rest of z, 0, ...),
//     X[j-1, j] ~ chi(N - j),    X[j, j] ~ N(0, 1),    X[j+1, j] ~ chi(P - j - 1)    for j >= 1,
//
// all independent, as far as they lie within P x N. This is exact in law at every size.
//
// The weights spread from the first axis by two places a step at most, and in fact like sqrt t. Only the part
// that they have reached is drawn and stepped.
#include <algorithm>

#include "models/batch/engines/training_set.hpp"
#include "models/batch/engines/tridiagonal.hpp"

namespace etasweep::batch {
namespace {

constexpr std::size_t fields_at_once = 512;
constexpr std::size_t columns_at_once = 64;  // Fixed, since the random numbers depend on it.
constexpr double negligible_front = 1e-40;   // A share of Q, far below its rounding error.

class ReducedSet final : public TrainingSet {
 public:
  ReducedSet(const RunSetup& setup, std::uint32_t run)
      : setup_(setup),
        normals_(setup.key, run, Purpose::inputs),
        lengths_(setup.key, run, Purpose::input_lengths),
        noise_(setup.key, run, Purpose::noise),
        matrix_{.rows = std::min(setup.examples, setup.inputs + 1),
                .columns = std::min(setup.inputs, setup.examples + 1)} {}

  bool draw(Budget& budget) override {
    while (progress_.fields < setup_.examples) {
      if (budget.spent()) return false;
      draw_fields();
      budget.spend(8 * fields_at_once);
    }
    if (progress_.reach == 0) {
      extend_reach();
      place_fields();
    }
    return true;
  }

  bool step(Observation& seen, Budget& budget) override {
    const std::size_t reach = progress_.reach;
    budget.spend(static_cast<double>(reach + 30));
    seen = step_from(weights_, velocity_, reach);
    const double* front = weights_.data() + reach - 4;
    const double at_front =
        front[0] * front[0] + front[1] * front[1] + front[2] * front[2] + front[3] * front[3];
    if (at_front > negligible_front * seen.Q && reach < size()) extend_reach();
    return true;
  }

  double squared_step() const override { return dot({velocity_.data(), progress_.reach}, velocity_.data()); }

  bool solves_directly() const override { return true; }

  bool solve(FixedPoint& result, Budget& budget) override {
    if (!draw_all_columns(budget)) return false;
    const Descent& descent = setup_.descent;
    Strip weights = solve_ridge(matrix_, descent.decay);
    Strip velocity;
    for (Strip* strip : {&weights, &velocity, &residual_}) strip->resize(size());
    result = {.observation = step_from(weights, velocity, padded(size())),
              .stable = spectrum_below(matrix_, descent.limit() / descent.eta - descent.decay)};
    residual_ = {};
    residual_.resize(progress_.reach);
    budget.spend(150 * static_cast<double>(size()));
    return true;
  }

  bool bidiagonalise(Bidiagonal& result, Budget& budget) override {
    return draw_all_columns(budget) && reduction_.advance(matrix_, result, budget);
  }

  std::span<const double> whitened_teacher() const override { return {}; }

  void transfer(Transfer& io) override {
    io(normals_, lengths_, noise_, progress_, matrix_, weights_, velocity_, residual_, reduction_);
  }

 private:
  // The sums are of z - H h in place of z. Any multiple of h would do, and this one keeps them from
  // cancelling.
  struct Progress {
    std::size_t fields = 0;
    std::size_t columns = 0;
    std::size_t reach = 0;  // The weights are 0 from here on.
    double hh = 0;
    double hz = 0;
    double zz = 0;
  };

  std::size_t size() const { return std::max(matrix_.rows, matrix_.columns); }

  void draw_fields() {
    const std::size_t count = std::min(fields_at_once, setup_.examples - progress_.fields);
    std::array<double, fields_at_once> fields;
    std::array<double, fields_at_once> labels;
    const std::span<double> h(fields.data(), padded(count));
    std::fill(h.end() - block, h.end(), 0);
    normals_.normals(h.first(count));
    std::copy(h.begin(), h.end(), labels.begin());
    make_labels(setup_, noise_, {labels.data(), count});
    for (std::size_t i = 0; i < count; ++i) labels[i] -= setup_.moments.H * h[i];
    progress_.hh += dot(h, h.data());
    progress_.hz += dot(h, labels.data());
    progress_.zz += dot({labels.data(), h.size()}, labels.data());
    progress_.fields += count;
  }

  void place_fields() {
    const double slope = progress_.hz / progress_.hh;
    matrix_.diagonal[0] = std::sqrt(progress_.hh / setup_.N);
    matrix_.labels[0] = (setup_.moments.H + slope) * matrix_.diagonal[0];
    if (matrix_.rows > 1)
      matrix_.labels[1] = std::sqrt(std::max(0.0, progress_.zz - slope * progress_.hz) / setup_.N);
  }

  // Column 0 is the teacher's; this draws the next ones.
  void draw_columns() {
    const std::size_t first = progress_.columns + 1;
    const std::size_t count = std::min(columns_at_once, matrix_.columns - first);
    for (Strip* strip : {&matrix_.lower, &matrix_.diagonal, &matrix_.upper}) strip->resize(first + count + 1);
    const std::span<double> above(&matrix_.upper[first - 1], count);
    const std::span<double> on(&matrix_.diagonal[first], count);
    const std::span<double> below(&matrix_.lower[first + 1], count);
    falling_chi_squares(lengths_, setup_.N - static_cast<double>(first), above);
    falling_chi_squares(lengths_, setup_.P - static_cast<double>(first) - 1, below);
    normals_.normals(on);
    const double scale = 1 / std::sqrt(setup_.N);
    for (std::size_t i = 0; i < count; ++i) {
      above[i] = std::sqrt(above[i]) * scale;
      below[i] = std::sqrt(below[i]) * scale;
      on[i] *= scale;
    }
    matrix_.diagonal[std::min(first + count, matrix_.rows)] =
        0;  // The last column of a wide matrix has none.
    progress_.columns += count;
  }

  bool all_columns_drawn() const { return progress_.columns + 1 == matrix_.columns; }

  bool draw_all_columns(Budget& budget) {
    while (!all_columns_drawn()) {
      if (budget.spent()) return false;
      draw_columns();
      budget.spend(25 * columns_at_once);
    }
    return true;
  }

  void extend_reach() {
    const bool first = progress_.reach == 0;
    progress_.reach += block;
    if (first || (!all_columns_drawn() && progress_.columns < progress_.reach)) draw_columns();
    for (Strip* strip : {&weights_, &velocity_, &residual_}) strip->resize(progress_.reach);
  }

  Observation step_from(Strip& weights, Strip& velocity, std::size_t reach) {
    const double R = weights[0];
    const TridiagonalSums sums = tridiagonal_step({.size = reach,
                                                   .lower = matrix_.lower.data(),
                                                   .diagonal = matrix_.diagonal.data(),
                                                   .upper = matrix_.upper.data(),
                                                   .labels = matrix_.labels.data(),
                                                   .residual = residual_.data(),
                                                   .weights = weights.data(),
                                                   .velocity = velocity.data()},
                                                  setup_.descent);
    const double offset = R - setup_.moments.H;
    return {
        .R = R, .Q = R * R + sums.tail, .distance = offset * offset + sums.tail, .residual = sums.residual};
  }

  const RunSetup& setup_;
  RunStream normals_;
  RunStream lengths_;
  RunStream noise_;
  Progress progress_;
  Tridiagonal matrix_;
  Strip weights_;
  Strip velocity_;
  Strip residual_;
  BandReduction reduction_;
};

}  // namespace

std::unique_ptr<TrainingSet> make_reduced_set(const RunSetup& setup, std::uint32_t run) {
  return std::make_unique<ReducedSet>(setup, run);
}

}  // namespace etasweep::batch
