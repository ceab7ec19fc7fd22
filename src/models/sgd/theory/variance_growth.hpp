// How fast second moments grow at a constant rate. They grow by the factor 1 + growth in a step where noise
// that has been discounted at that rate just reproduces itself.
#pragma once

#include <memory>

#include "models/sgd/theory/linear_step.hpp"
#include "models/sgd/theory/spectrum.hpp"

namespace etasweep::sgd {

/// The covariance that unit gradient noise gives two modes, as the sum over earlier steps s = 1, 2, ... of
/// the product of their responses over z^s, with z = 1 + growth. At z = 1 it is the stationary covariance.
class NoiseResponse {
 public:
  struct Fraction {
    double above;
    double below;  ///< 0 at the growth of the two means.
  };

  NoiseResponse(const LinearStep& step, double eta, double growth)
      : step_(step), eta_(eta), growth_(growth) {}

  // A response has the generating function (n0 + n1 x) / (1 - c x + d x^2), with the step's trace c and
  // determinant d. The Hadamard product of two has the denominator A^2 - z B B', where A = z^2 - d d' and
  // B = c z - d c'. For slow modes and z near 1 that cancels, so it is expanded in e = A - B.
  Fraction operator()(double lambda, double other) const {
    const double z = 1 + growth_;
    const double pull = eta_ * (lambda + step_.decay), pull2 = eta_ * (other + step_.decay),
                 apart = pull - pull2;
    const double damping = step_.damping(pull), damping2 = step_.damping(pull2);
    const double d = 1 - damping, d2 = 1 - damping2;
    const double gap = growth_ + damping, gap2 = growth_ + damping2;  // z - d
    const double A = gap * (z + d) - d * step_.look_ahead * apart;
    const double B = (1 + d - pull) * gap - d * step_.on_gradient * apart;
    const double B2 = (1 + d2 - pull2) * gap2 + d2 * step_.on_gradient * apart;
    const double e = (growth_ + pull) * gap + d * apart, e2 = (growth_ + pull2) * gap2 - d2 * apart;
    const double below =
        std::abs(growth_) > 0.5 ? A * A - z * B * B2 : z * (A * (e + e2) - e * e2) - growth_ * A * A;
    const double n0 = step_.on_gradient, n1 = -step_.look_ahead;
    return {eta_ * eta_ * ((n0 * n0 * z + n1 * n1) * A + n0 * n1 * z * (B + B2)), below > 0 ? below : 0};
  }

 private:
  LinearStep step_;
  double eta_;
  double growth_;
};

class VarianceGrowth {
 public:
  VarianceGrowth(const LinearStep& step, double lowest, double highest)
      : step_(step), lowest_(lowest), highest_(highest) {}
  virtual ~VarianceGrowth() = default;

  /// The learning rate at which the mean diverges.
  double mean_edge() const { return step_.most_pull() / (highest_ + step_.decay); }

  /// ln of the spectral radius of the second-moment map.
  double rate(double eta) { return std::log1p(growth_at(eta)); }

  /// eta_var, where that is 0.
  double edge();

  /// eta_opt, where it is least, to about six digits.
  double best_rate(double edge);

 protected:
  /// Positive exactly if the second moments grow faster than 1 + growth, which is above the growth of the
  /// squared means. It is finite and continuous.
  virtual double excess(double eta, double growth) = 0;

  /// Where `excess` is only a lower bound: tightens it here, or returns false if it is tight already.
  virtual bool refine(double /*eta*/, double /*growth*/) { return false; }

  LinearStep step_;

 private:
  struct Trial {
    double eta;
    double growth;
  };

  double least_growth(double eta) const;
  double growth_below(double eta, double bound, double excess_there);
  double growth_at(double eta);
  Trial least_below(double high, Trial best);

  double lowest_;
  double highest_;
  double distance_ = infinity;  // Of the last growth found from its pole.
};

/// Where the moments close mode by mode, with the shares of moments.hpp.
std::unique_ptr<VarianceGrowth> modal_growth(const LinearStep& step, const Spectrum& spectrum,
                                             double own_share, double share, StopToken stop);

/// Of the whole matrix of a file, whose batches have this noise_share. `basis` outlives it.
std::unique_ptr<VarianceGrowth> table_growth(const LinearStep& step, const Eigenbasis& basis, double share,
                                             StopToken stop);

}  // namespace etasweep::sgd
