// The mean errors over time. Fresh examples have own_share = share = 1/B, which is exact. The Gaussian
// closure of reused ones has own_share = 0.
#include <map>

#include "models/sgd/loss.hpp"
#include "models/sgd/theory/exact_closure.hpp"
#include "models/sgd/theory/mean_path.hpp"
#include "models/sgd/theory/moments.hpp"
#include "models/sgd/theory/theory.hpp"
#include "models/study.hpp"

namespace etasweep::sgd {
namespace {

using Curve = std::vector<training::Errors>;

class ModeCurves {
 public:
  ModeCurves(const Request& request, const Setup& setup, StopToken stop)
      : request_(request), setup_(setup), times_(request.study.times), schedule_(request.point), stop_(stop) {
    const double limit = schedule_.is_constant() ? stepping_limit(step_.momentum) : infinity;
    stepped_ = static_cast<std::size_t>(std::ranges::upper_bound(times_, limit) - times_.begin());
  }

  Curve of_fresh_examples() const {
    const Spectrum spectrum = population_spectrum(*setup_.law);
    Curve curve;
    for (const MomentSums& sums : moment_sums(spectrum, {}, resolution())) {
      const double eg = (sums.signal + sums.noise) / 2;
      curve.push_back({.eg = eg, .et = eg + spectrum.floor / 2});
    }
    return curve;
  }

  // With the response f of the mean, a mode leaves (1 - lambda f)^2 of the teacher unlearnt, and takes in
  // label noise of the variance noise^2 lambda f^2 / P.
  Curve of_drawn_set() const {
    const training::GaussianLaw& law = *setup_.law;
    const double alpha = request_.point["alpha"];
    const Resolution fine = resolution();
    const Spectrum population = population_spectrum(law);
    const Spectrum spectrum = marchenko_pastur_spectrum(law, alpha, fine.swinging_time / 4);
    const double variance = population.highest,
                 teacher = population.signal.empty() ? 0 : population.signal[0].weight;
    const std::vector<MomentSums> sums = moment_sums(spectrum, weighted_by_power(spectrum.modes, 1), fine);
    const Atoms rule = gauss_rule(spectrum.modes, fine);
    std::vector<double> eigenvalues;
    for (const Atom& atom : rule) eigenvalues.push_back(atom.lambda);
    MeanPath mean(step_, setup_.eta, schedule_, eigenvalues);
    Curve curve;
    for (std::size_t i = 0; i < times_.size(); ++i) {
      const std::vector<double> responses = mean.responses_at(times_[i], stop_);
      double distance = teacher * std::max(0.0, 1 - alpha) + variance * sums[i].readout;
      for (std::size_t k = 0; k < rule.size(); ++k) {
        const double fitted = rule[k].lambda * responses[k];
        distance += rule[k].weight / law.N *
                    (teacher * (1 - fitted) * (1 - fitted) +
                     variance * population.floor / alpha * fitted * responses[k]);
      }
      curve.push_back({.eg = distance / 2, .et = (spectrum.floor + sums[i].signal + sums[i].noise) / 2});
    }
    return curve;
  }

  Curve of_file() const {
    const auto basis = eigenbasis_of(request_.point);
    const auto test = training::load_data_set(request_.point, "test_data");
    const Vector drive = basis->mean_of(basis->examples().labels);
    const std::vector<MomentSums> sums = moment_sums(
        table_spectrum(*basis, drive), test ? test_variances(*basis, test->examples) : Atoms(), resolution());
    MeanPath mean(step_, setup_.eta, schedule_, basis->eigenvalues());
    Curve curve;
    for (std::size_t i = 0; i < times_.size(); ++i) {
      const std::vector<double> responses = mean.responses_at(times_[i], stop_);
      Vector coordinates = drive;
      for (std::size_t k = 0; k < responses.size(); ++k) coordinates[k] *= responses[k];
      const PaddedMatrix weights = basis->weights_at(coordinates);
      curve.push_back({.et = mean_losses(basis->examples(), weights.view())[0] + sums[i].noise / 2});
      if (test) curve.back().eg = mean_losses(test->examples, weights.view())[0] + sums[i].readout / 2;
    }
    return curve;
  }

 private:
  Resolution resolution() const {
    Resolution found{step_};
    if (schedule_.is_constant()) {
      found.top_rate = std::abs(setup_.eta * schedule_(0));
      found.summed_rates = found.top_rate * setup_.last_time;
    }
    for (std::uint64_t t = 0; !schedule_.is_constant() && static_cast<double>(t) < setup_.last_time; ++t) {
      stop_.poll();
      const double rate = std::abs(setup_.eta * schedule_(static_cast<double>(t)));
      found.top_rate = std::max(found.top_rate, rate);
      found.summed_rates += rate;
    }
    if (step_.momentum > 0) found.swinging_time = std::min(setup_.last_time, 10 / (1 - step_.momentum));
    return found;
  }

  // How much a mode's noise, in units of lambda, adds to twice the test error.
  Atoms test_variances(const Eigenbasis& basis, const Examples& test) const {
    if (setup_.batches.are_full()) return {};
    const PaddedMatrix moment = basis.moment_of_others(test.inputs, stop_);
    Atoms atoms;
    for (std::size_t k = 0; k < basis.rank(); ++k)
      atoms.push_back({basis.eigenvalues()[k], basis.eigenvalues()[k] * moment[k][k]});
    return tidied(std::move(atoms));
  }

  MomentSystem system_for(const Spectrum& spectrum, const Atoms& readout,
                          const Resolution& resolution) const {
    const double share = setup_.batches.noise_share();
    MomentSystem system{step_, setup_.source == Source::fresh ? share : 0, share, spectrum.floor};
    for (const auto [lambda, weight] : gauss_rule(spectrum.signal, resolution))
      system.signal.push_back({lambda, weight});
    if (share == 0) return system;
    std::map<double, Mode> modes;
    for (const auto [lambda, weight] : gauss_rule(weighted_by_power(spectrum.modes, 2), resolution))
      modes[lambda].in_energy = weight;
    for (const auto [lambda, weight] : gauss_rule(readout, resolution)) modes[lambda].in_readout = weight;
    for (const auto& [lambda, mode] : modes)
      system.noise.push_back({lambda, mode.in_energy, mode.in_readout});
    return system;
  }

  // By the time of the powers, the swings are over, and a much coarser rule will do.
  std::vector<MomentSums> moment_sums(const Spectrum& spectrum, const Atoms& readout,
                                      Resolution resolution) const {
    std::vector<MomentSums> sums = moments_by_steps(system_for(spectrum, readout, resolution), setup_.eta,
                                                    schedule_, times_.first(stepped_), stop_);
    if (stepped_ == times_.size()) return sums;
    resolution.swinging_time = 0;
    const std::vector<MomentSums> later =
        moments_by_powers(system_for(spectrum, readout, resolution), setup_.eta * schedule_(0),
                          times_.subspan(stepped_), stop_);
    sums.insert(sums.end(), later.begin(), later.end());
    return sums;
  }

  const Request& request_;
  const Setup& setup_;
  std::span<const double> times_;
  training::Schedule schedule_;
  StopToken stop_;
  LinearStep step_{setup_.optimizer};
  std::size_t stepped_ = 0;  // How many of the times are reached by steps.
};

Curve mean_errors(const Request& request, const Setup& setup, StopToken stop) {
  if (setup.exact_closure) return exact_closure_curve(request, setup, stop);
  const ModeCurves curves(request, setup, stop);
  if (setup.source == Source::fresh) return curves.of_fresh_examples();
  return setup.source == Source::drawn ? curves.of_drawn_set() : curves.of_file();
}

}  // namespace

void curve_theory(const Request& request, const Setup& setup, Values& theory, StopToken stop) {
  const bool has_eg = setup.source != Source::file || setup.test_examples > 0;
  if (!has_eg) theory.note("There is no 'eg' without test_data, so 'diverged' and 'converged' go by et.");
  if (setup.last_time > request.point["t_runs"])
    theory.note("Runs end at t_runs, and later times have theory alone.");
  if (const std::string reason = setup.why_no_theory(); !reason.empty()) return theory.note(reason);

  const Curve curve = mean_errors(request, setup, stop);
  const auto or_overflow = [](double error) { return std::isfinite(error) ? error : infinity; };
  for (std::size_t i = 0; i < curve.size(); ++i) {
    theory.of("et")[i] = or_overflow(curve[i].et);
    if (has_eg) theory.of("eg")[i] = or_overflow(curve[i].eg);
  }
  const bool is_exact = setup.source == Source::fresh || setup.exact_closure ||
                        (setup.source == Source::file && setup.batches.are_full());
  theory.of("closure_exact")[0] = is_exact ? 1 : 0;
  if (is_exact) return;
  theory.note(
      setup.source == Source::drawn
          ? "The theory of a drawn training set is that of large N, with the Gaussian closure."
          : "The theory is the Gaussian closure, which is approximate on a file (closure: exact is not).");
}

}  // namespace etasweep::sgd
