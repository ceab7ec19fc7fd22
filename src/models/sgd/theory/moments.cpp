#include "models/sgd/theory/moments.hpp"

namespace etasweep::sgd {
namespace {

class Part {
 public:
  Part(const std::vector<Mode>& modes, const Moments& start) : modes_(modes), moments_(modes.size(), start) {}

  double sum(double Mode::*weight) const {
    double total = 0;
    for (std::size_t k = 0; k < modes_.size(); ++k) total += modes_[k].*weight * moments_[k][0];
    return std::isnan(total) ? infinity : std::max(total, 0.0);
  }

  void step(const MomentSystem& system, double rate, double drive) {
    for (std::size_t k = 0; k < modes_.size(); ++k) {
      const Moments change = system.change(moments_[k], modes_[k].lambda, rate, drive);
      for (std::size_t i = 0; i + 1 < change.size(); ++i) moments_[k][i] += change[i];
    }
  }

  // Denormal numbers are slow.
  void flush() {
    for (Moments& moments : moments_) {
      for (double& moment : moments) moment = std::abs(moment) < 1e-280 ? 0 : moment;
    }
  }

 private:
  const std::vector<Mode>& modes_;
  std::vector<Moments> moments_;
};

}  // namespace

std::vector<MomentSums> moments_by_steps(const MomentSystem& system, double eta,
                                         const training::Schedule& schedule, std::span<const double> times,
                                         StopToken stop) {
  Part noise(system.noise, {}), signal(system.signal, signal_start);
  std::vector<MomentSums> sums;
  std::uint64_t t = 0;
  for (const double time : times) {
    for (; static_cast<double>(t) < time; ++t) {
      const double energy = system.floor + signal.sum(&Mode::in_energy) + noise.sum(&Mode::in_energy);
      if (std::isinf(energy)) {
        sums.resize(times.size(), {infinity, infinity, infinity});
        return sums;
      }
      const double rate = eta * schedule(static_cast<double>(t));
      signal.step(system, rate, 0);
      noise.step(system, rate, system.share * energy);
      if (t % 16 != 0) continue;
      stop.poll();
      signal.flush();
      noise.flush();
    }
    sums.push_back({signal.sum(&Mode::in_energy), noise.sum(&Mode::in_energy), noise.sum(&Mode::in_readout)});
  }
  return sums;
}

}  // namespace etasweep::sgd
