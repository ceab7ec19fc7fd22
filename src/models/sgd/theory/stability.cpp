// The theory of stability and critical.
#include <optional>

#include "models/sgd/theory/theory.hpp"
#include "models/sgd/theory/typical_growth.hpp"
#include "models/sgd/theory/variance_growth.hpp"
#include "models/training/memo.hpp"

namespace etasweep::sgd {
namespace {

class StabilityTheory {
 public:
  StabilityTheory(const Request& request, const Setup& setup, Values& theory, StopToken stop)
      : setup_(setup), theory_(theory) {
    const LinearStep step(setup.optimizer);
    const double share = setup.batches.noise_share();
    if (setup.source == Source::file) {
      basis_ = eigenbasis_of(request.point);
      const Spectrum ends{.lowest = basis_->eigenvalues().back(), .highest = basis_->eigenvalues().front()};
      variance_ = share > 0 ? table_growth(step, *basis_, share, stop) : modal_growth(step, ends, 0, 0, stop);
    } else if (setup.source == Source::drawn) {
      variance_ =
          modal_growth(step, marchenko_pastur_spectrum(*setup.law, request.point["alpha"]), 0, share, stop);
      theory.note("The theory of a drawn training set is that of large N, with the Gaussian closure.");
    } else {
      const Spectrum spectrum = population_spectrum(*setup.law);
      variance_ = modal_growth(step, spectrum, share, share, stop);
      if (spectrum.modes.size() == 1 && step.momentum == 0)
        typical_ = {spectrum.modes[0].weight, setup.batches.size, spectrum.highest, step.decay, stop};
    }
    eta_var_ = theory.of("eta_var")[0] = variance_->edge();
    write_critical_rate();
  }

  void write_best_rate() { theory_.of("eta_opt")[0] = variance_->best_rate(eta_var_); }

  void write_rates() {
    const double rate_var = theory_.of("rate_var")[0] = variance_->rate(setup_.eta);
    const double rate =
        typical_ ? typical_->rate(setup_.eta) : (setup_.batches.are_full() ? rate_var : not_a_number);
    theory_.of("rate")[0] = rate;
    // The typical growth is never above that of the mean square.
    if (!std::isnan(rate) || rate_var < 0) theory_.of("unstable")[0] = rate > 0 ? 1 : 0;
    if (rate < 0) theory_.of("tail_index")[0] = typical_ ? typical_->tail_index(setup_.eta) : infinity;
    if (rate >= 0) theory_.of("tail_index")[0] = 0;
    if (!typical_ && rate_var <= 0 && -rate_var * setup_.horizon < 3)
      theory_.note("The horizon is short beside the slowest mode, so the rate of a run comes out too low.");
  }

 private:
  void write_critical_rate() {
    if (typical_) {  // A sweep over eta would find it again at each point.
      thread_local training::Memo<std::array<double, 4>, double> known;
      theory_.of("eta_c")[0] = known.get({typical_->N, typical_->B, typical_->variance, typical_->decay},
                                         [&] { return typical_->edge(eta_var_); });
    } else if (setup_.batches.are_full()) {
      theory_.of("eta_c")[0] = eta_var_;
    } else {
      theory_.note(
          "The growth of single runs has a closed form only at the full batch, and for fresh isotropic "
          "examples without momentum.");
    }
  }

  const Setup& setup_;
  Values& theory_;
  std::shared_ptr<const Eigenbasis> basis_;
  std::unique_ptr<VarianceGrowth> variance_;
  std::optional<TypicalGrowth> typical_;
  double eta_var_ = 0;
};

}  // namespace

void stability_theory(const Request& request, const Setup& setup, Values& theory, StopToken stop) {
  if (const std::string reason = setup.why_no_theory(); !reason.empty()) return theory.note(reason);
  StabilityTheory found(request, setup, theory, stop);
  setup.measure == MeasureKind::critical ? found.write_best_rate() : found.write_rates();
}

}  // namespace etasweep::sgd
