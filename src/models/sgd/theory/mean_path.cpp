#include "models/sgd/theory/mean_path.hpp"

#include <array>

namespace etasweep::sgd {
namespace {

// A 2 x 2 matrix less the identity, which stays accurate for slow modes.
using SmallPart = std::array<double, 4>;

SmallPart composed(const SmallPart& a, const SmallPart& b) {
  return {a[0] + b[0] + (a[0] * b[0] + a[1] * b[2]), a[1] + b[1] + (a[0] * b[1] + a[1] * b[3]),
          a[2] + b[2] + (a[2] * b[0] + a[3] * b[2]), a[3] + b[3] + (a[2] * b[1] + a[3] * b[3])};
}

// By a power of the map of (distance from the fixed point, velocity).
double response_at_constant_rate(const LinearStep& step, double rate, double lambda, double t) {
  const double curvature = lambda + step.decay;
  SmallPart power = {-rate * step.on_gradient * curvature, -rate * step.on_velocity, curvature,
                     step.momentum - 1};
  SmallPart all{};
  for (auto digits = static_cast<std::uint64_t>(t); digits > 0; digits /= 2, power = composed(power, power)) {
    if (digits % 2 == 1) all = composed(all, power);
  }
  return -all[0] / curvature;
}

}  // namespace

MeanPath::MeanPath(const LinearStep& step, double eta, const training::Schedule& schedule,
                   std::vector<double> eigenvalues)
    : step_(step),
      eta_(eta),
      schedule_(schedule),
      eigenvalues_(std::move(eigenvalues)),
      responses_(eigenvalues_.size()),
      velocities_(eigenvalues_.size()) {}

void MeanPath::take_step() {
  const double rate = eta_ * schedule_(time_++);
  for (std::size_t k = 0; k < eigenvalues_.size(); ++k) {
    const double gradient = (eigenvalues_[k] + step_.decay) * responses_[k] - 1;
    responses_[k] -= rate * (step_.on_gradient * gradient + step_.on_velocity * velocities_[k]);
    const double velocity = step_.momentum * velocities_[k] + gradient;
    velocities_[k] = std::abs(velocity) < 1e-280 ? 0 : velocity;
  }
}

std::vector<double> MeanPath::responses_at(double t, StopToken stop) {
  stop.poll();
  if (schedule_.is_constant()) {
    for (std::size_t k = 0; k < eigenvalues_.size(); ++k)
      responses_[k] = response_at_constant_rate(step_, eta_ * schedule_(0), eigenvalues_[k], t);
    return responses_;
  }
  for (; time_ < t; stop.poll()) take_step();
  return responses_;
}

}  // namespace etasweep::sgd
