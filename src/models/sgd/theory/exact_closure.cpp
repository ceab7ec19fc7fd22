// With residuals r_i, a batch's gradient has the covariance share [ (1/P) sum r_i^2 z_i z_i^T - g g^T ]. Its
// mean over runs needs only the mean and the covariance C of the weights: r_i^2 gains z_i^T C z_i, and g g^T
// gains H C H. In H's eigenbasis, all the rest goes entry by entry.
#include "models/sgd/theory/exact_closure.hpp"

#include "models/sgd/loss.hpp"
#include "models/sgd/theory/linear_step.hpp"
#include "models/study.hpp"
#include "models/training/schedule.hpp"

namespace etasweep::sgd {
namespace {

double flushed(double x) { return std::abs(x) < 1e-280 ? 0 : x; }  // Denormal numbers are slow.

class WholeMoments {
 public:
  WholeMoments(const Eigenbasis& basis, const Setup& setup, StopToken stop)
      : basis_(basis),
        step_(setup.optimizer),
        share_(setup.batches.noise_share()),
        stop_(stop),
        drive_(basis.mean_of(basis.examples().labels)),
        w_(drive_.size()),
        m_(drive_.size()),
        ww_(basis.rank(), basis.rank()),
        wm_(ww_),
        mm_(ww_) {}

  PaddedMatrix mean_weights() const { return basis_.weights_at(w_); }
  const PaddedMatrix& covariance() const { return ww_; }

  void step(double rate) {
    const std::vector<double>& lambda = basis_.eigenvalues();
    Vector slope(w_.size());
    for (std::size_t k = 0; k < basis_.rank(); ++k) slope[k] = lambda[k] * w_[k] - drive_[k];
    step_covariances(rate, basis_.moment_of(squared_residuals(), stop_), slope);
    for (std::size_t k = 0; k < basis_.rank(); ++k) {
      const double gradient = slope[k] + step_.decay * w_[k];
      w_[k] -= rate * (step_.on_gradient * gradient + step_.on_velocity * m_[k]);
      m_[k] = flushed(step_.momentum * m_[k] + gradient);
    }
  }

 private:
  Vector squared_residuals() const {
    const auto& [inputs, labels] = basis_.examples();
    const PaddedMatrix weights = mean_weights();
    Vector squares = basis_.quadratic_forms(ww_, stop_);
    for (std::size_t i = 0; i < inputs.rows; ++i) {
      const double residual = dot(weights[0], inputs[i].data()) - labels[i];
      squares[i] += residual * residual;
    }
    return squares;
  }

  void step_covariances(double rate, const PaddedMatrix& moment, const Vector& slope) {
    const std::vector<double>& lambda = basis_.eigenvalues();
    const double kick = rate * step_.on_gradient, push = -rate * step_.on_velocity, mu = step_.momentum;
    for (std::size_t k = 0; k < basis_.rank(); ++k) {
      const double a = lambda[k] + step_.decay, keep_a = 1 - kick * a;
      for (std::size_t l = 0; l <= k; ++l) {
        const double b = lambda[l] + step_.decay, keep_b = 1 - kick * b;
        const double ww = ww_[k][l], wm = wm_[k][l], mw = wm_[l][k], mm = mm_[k][l];
        const double noise = share_ * (moment[k][l] - slope[k] * slope[l] - lambda[k] * lambda[l] * ww);
        // The new w_k and m_k with the old w_l and m_l.
        const double w_w = keep_a * ww + push * mw, w_m = keep_a * wm + push * mm;
        const double m_w = a * ww + mu * mw, m_m = a * wm + mu * mm;
        ww_[k][l] = ww_[l][k] = flushed(keep_b * w_w + push * w_m + kick * kick * noise);
        wm_[k][l] = flushed(b * w_w + mu * w_m - kick * noise);
        wm_[l][k] = flushed(keep_b * m_w + push * m_m - kick * noise);
        mm_[k][l] = mm_[l][k] = flushed(b * m_w + mu * m_m + noise);
      }
    }
  }

  const Eigenbasis& basis_;
  LinearStep step_;
  double share_;
  StopToken stop_;
  Vector drive_;
  Vector w_, m_;               // Means.
  PaddedMatrix ww_, wm_, mm_;  // Covariances.
};

}  // namespace

std::vector<training::Errors> exact_closure_curve(const Request& request, const Setup& setup,
                                                  StopToken stop) {
  const auto basis = eigenbasis_of(request.point);
  const auto test = training::load_data_set(request.point, "test_data");
  const PaddedMatrix test_moment =
      test ? basis->moment_of_others(test->examples.inputs, stop) : PaddedMatrix();
  const training::Schedule schedule(request.point);
  WholeMoments moments(*basis, setup, stop);
  std::vector<training::Errors> curve;
  double t = 0;
  for (const double time : request.study.times) {
    for (; t < time && std::isfinite(moments.covariance()[0][0]); ++t) moments.step(setup.eta * schedule(t));
    const PaddedMatrix weights = moments.mean_weights();
    training::Errors errors{.et = mean_losses(basis->examples(), weights.view())[0]};
    for (std::size_t k = 0; k < basis->rank(); ++k)
      errors.et += basis->eigenvalues()[k] * moments.covariance()[k][k] / 2;
    if (test) {
      errors.eg = mean_losses(test->examples, weights.view())[0] +
                  dot(test_moment.values(), moments.covariance().values().data()) / 2;
    }
    curve.push_back(errors);
  }
  return curve;
}

}  // namespace etasweep::sgd
