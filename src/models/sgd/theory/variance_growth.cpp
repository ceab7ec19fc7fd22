#include "models/sgd/theory/variance_growth.hpp"

#include <numbers>

#include "models/sgd/theory/root.hpp"

namespace etasweep::sgd {
namespace {

// With u = response lambda^2, the noise comes back multiplied by the sum of share u / (1 - own_share u).
class ModalGrowth final : public VarianceGrowth {
 public:
  ModalGrowth(const LinearStep& step, const Spectrum& spectrum, double own_share, double share,
              StopToken stop)
      : VarianceGrowth(step, spectrum.lowest, spectrum.highest),
        modes_(share > 0 ? spectrum.modes : Atoms()),
        own_share_(own_share),
        share_(share),
        stop_(stop) {}

 private:
  double excess(double eta, double growth) override {
    stop_.poll();
    const NoiseResponse response(step_, eta, growth);
    double sum = 0;
    for (const auto [lambda, count] : modes_) {
      const auto [above, below] = response(lambda, lambda);
      const double fed = above * lambda * lambda, room = below - own_share_ * fed;
      if (!(room > 0)) return 1;
      sum += count * fed / room;
    }
    return 1 - 2 / (share_ * sum + 1);
  }

  Atoms modes_;
  double own_share_;
  double share_;
  StopToken stop_;
};

}  // namespace

// Just above that of the squared means, where responses have a pole.
double VarianceGrowth::least_growth(double eta) const {
  const double growth = std::max(step_.squared_growth(eta * (lowest_ + step_.decay)),
                                 step_.squared_growth(eta * (highest_ + step_.decay)));
  return growth + 1e-14 * std::abs(growth);
}

// The root may lie very near the pole, so it is bracketed by its distance from there, starting from the last.
double VarianceGrowth::growth_below(double eta, double bound, double excess_there) {
  const auto f = [&](double growth) { return excess(eta, growth); };
  const double least = least_growth(eta);
  Sample low{least, not_a_number}, high{bound, excess_there};
  for (double distance = std::min(distance_, (bound - least) / 2), factor = 2;;
       factor = std::min(factor * factor, 256.0)) {
    const double growth = least + distance;
    if (!(growth > low.x && growth < high.x)) break;
    const Sample trial{growth, f(growth)};
    (trial.f > 0 ? low : high) = trial;
    distance = trial.f > 0 ? distance * factor : distance / factor;
    if (distance < 1e-14 * std::abs(least) || distance < 1e-100) break;
  }
  if (std::isnan(low.f)) low.f = f(least);
  const double growth = low.f > 0 ? root_between(f, low, high) : least;
  distance_ = growth - least;
  return growth;
}

double VarianceGrowth::growth_at(double eta) {
  for (;;) {
    double bound = std::max(0.0, 2 * least_growth(eta)), there = excess(eta, bound);
    for (; there > 0 && bound < 1e70; there = excess(eta, bound)) bound = 4 * bound + 1;
    if (!(there <= 0)) return infinity;
    const double growth = growth_below(eta, bound, there);
    if (!refine(eta, growth)) return growth;
  }
}

double VarianceGrowth::edge() {
  const auto f = [&](double eta) { return excess(eta, 0); };
  for (double eta = mean_edge();;) {
    Sample high{eta, f(eta)};
    if (high.f <= 0 && eta < mean_edge()) high = {mean_edge(), f(mean_edge())};
    Sample low = high;
    while (low.f > 0) {
      high = low;
      low = {high.x / 4, f(high.x / 4)};
    }
    eta = root_between(f, low, high);
    if (!refine(eta, 0)) return eta;
  }
}

// A golden-section search, since the minimum may be a corner. One value of `excess` tells whether a trial
// beats the best, and only then is its growth needed. Of equals, the larger rate wins.
VarianceGrowth::Trial VarianceGrowth::least_below(double high, Trial best) {
  constexpr double section = 2 - std::numbers::phi;
  double low = 0;
  while (high - low > 1e-8 * high) {
    const bool upwards = high - best.eta > best.eta - low;
    const double eta = best.eta + section * ((upwards ? high : low) - best.eta);
    const double least = least_growth(eta);
    const double there =
        least < best.growth || (upwards && least == best.growth) ? excess(eta, best.growth) : 1;
    if (there < 0) {
      (upwards ? low : high) = best.eta;
      best = {eta, growth_below(eta, best.growth, there)};
    } else {
      (upwards ? high : low) = eta;
    }
  }
  return best;
}

// A lower bound that is tight at its own minimum has found the true one.
double VarianceGrowth::best_rate(double edge) {
  Trial best{edge / std::numbers::phi, 0};
  best.growth = growth_below(best.eta, 0, std::min(0.0, excess(best.eta, 0)));
  for (;; best.growth = growth_at(best.eta)) {
    best = least_below(edge, best);
    if (!refine(best.eta, best.growth)) return best.eta;
  }
}

std::unique_ptr<VarianceGrowth> modal_growth(const LinearStep& step, const Spectrum& spectrum,
                                             double own_share, double share, StopToken stop) {
  return std::make_unique<ModalGrowth>(step, spectrum, own_share, share, stop);
}

}  // namespace etasweep::sgd
