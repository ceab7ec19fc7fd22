#include "models/online/theory/flow.hpp"

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "models/online/theory/cost.hpp"
#include "models/online/theory/scope.hpp"
#include "numerics/linear_algebra.hpp"
#include "numerics/norms.hpp"
#include "numerics/polynomial_fit.hpp"
#include "numerics/semidefinite.hpp"

namespace etasweep::online {
namespace {

/// The averages of relu are noisy on the very edge of the possible overlaps, so the flow keeps this far
/// inside.
constexpr double repair_margin = 1e-12;

/// Nearer to that edge than this, rounding hides from quadrature how two merged units differ.
constexpr double resolved_margin = 1e-8;

/// A solution that breaks off with eg above this has run away to infinity.
constexpr double runaway_error = 1e6;

/// A logarithmic coordinate is L asinh(Q/L) with this L.
constexpr double logarithmic_from = 100;

bool has_fast_biases(const Setup& setup) { return setup.scaling < 1 && setup.trains_bias(); }
bool is_bounded(const Setup& setup) { return setup.activation->function->growth == 0; }

/// The Q from which a sigmoid's averages have no digits left, or from which other units will not come back.
double longest_of(const Setup& setup) {
  if (is_bounded(setup)) return 1e14;
  return setup.activation->is_linear() || !setup.has_constant_rate() ? infinity : 1e16;
}

/// The laws of fast biases and the higher moments of w are solved for all units.
bool may_sample(const Setup& setup) { return !has_fast_biases(setup) && !takes_exact_closure(setup); }

/// Units that are not homogeneous have a length of their own.
double typical_overlap(const Setup& setup) {
  return std::max(largest_magnitude(setup.T.values()), setup.activation->homogeneity > 0 ? 0.0 : 1.0);
}

double fastest_rate(const Setup& setup) {
  const double factor = weight_factor(setup);
  const double of_one_unit = setup.scaling == 1
                                 ? std::max({factor * setup.eta, setup.eta_w, factor * setup.eta_bias})
                                 : factor * setup.eta;
  return of_one_unit * std::max(1.0, static_cast<double>(setup.whole_K) / 8);
}

}  // namespace

Flow::Flow(const Setup& setup, Symmetry symmetry, StopToken stop, Unit unit)
    : sample_(setup, std::move(symmetry), may_sample(setup)),
      setup_(sample_.setup),
      stop_(stop),
      overlap_unit_(unit == Unit::teacher ? typical_overlap(setup) : 1),
      repair_(setup_.T),
      repairs_(setup.activation->has_kink()),
      longest_wanted_(longest_of(setup)),
      longest_allowed_(is_bounded(setup) ? longest_wanted_ : 1e4 * longest_wanted_),
      state_(setup_.start),
      fields_(joint_fields(setup_, state_)),
      forces_(setup_, sample_.symmetry, stop),
      held_(sample_.symmetry) {
  choose_coordinates();
}

void Flow::choose_coordinates() {
  coordinates_.clear();
  entries_.clear();
  for (std::size_t i = 0; i < setup_.K; ++i) {
    for (std::size_t n = 0; n < setup_.M; ++n) add_entry({Entry::Kind::R, i, n});
    add_entry({Entry::Kind::Q, i, i});
    for (std::size_t k = 0; k < i; ++k) add_entry({Entry::Kind::Q, i, k});
    if (setup_.scaling == 1 && setup_.trains_w()) add_entry({Entry::Kind::w, i});
    if (setup_.scaling == 1 && setup_.trains_bias()) add_entry({Entry::Kind::bias, i});
  }
}

double& Flow::value_at(OrderParameters& state, const Entry& entry) {
  if (entry.kind == Entry::Kind::R) return state.R(entry.unit, entry.other);
  if (entry.kind == Entry::Kind::Q) return state.Q(entry.unit, entry.other);
  return entry.kind == Entry::Kind::w ? state.w[entry.unit] : state.bias[entry.unit];
}

void Flow::add_entry(const Entry& entry) {
  const Symmetry& symmetry = held_;
  const bool is_R = entry.kind == Entry::Kind::R;
  const std::size_t field = entry.field(setup_.K);
  const auto& own = symmetry.class_of(entry.unit);
  const auto& other = symmetry.class_of(field);
  const bool is_length = own.is_identical && &own == &other;
  const auto [unit, partner] = is_R ? symmetry.first_like(std::array{entry.unit, field})
                                    : symmetry.first_entry(entry.unit, is_length ? entry.unit : field);
  Entry source{entry.kind, unit};
  if (is_R || entry.kind == Entry::Kind::Q) source.other = is_R ? partner - setup_.K : partner;

  std::size_t place = coordinates_.size();
  if (source == entry) {
    const double crowd = symmetry.move_together(entry.unit, field) ? 1 : std::max(own.size, other.size);
    const bool is_overlap = is_R || entry.kind == Entry::Kind::Q;
    coordinates_.push_back({entry, std::max(1.0, crowd / 8) / (is_overlap ? overlap_unit_ : 1)});
  } else {
    place = std::ranges::find(coordinates_, source, &Coordinate::entry) - coordinates_.begin();
  }
  entries_.emplace_back(entry, place);
}

std::size_t Flow::place_of(const Entry& entry) const {
  return std::ranges::find(entries_, entry, [](const auto& each) { return each.first; })->second;
}

// Among several wells, a run stays in the one that it falls into, as the Gaussian closure does.
bool Flow::start_fast_variables() {
  const bool is_exact = takes_exact_closure(setup_);
  if (!setup_.trains_bias()) {
    // Units that are, or may become, linearly dependent keep a part of w0, which only their flow can tell.
    fast_ = fluctuating_weights(setup_, sample_.symmetry, stop_);
    if (setup_.scaling == 0 || sample_.symmetry.is_sample()) return true;
    if (setup_.K <= setup_.M && !setup_.activation->is_linear() && fast_->settle(setup_.start)) return true;
  }
  fast_ = is_exact ? fast_chain(setup_, stop_) : relaxed_variables(setup_, stop_);
  const bool has_law = fast_->start(setup_.start);
  if (!is_exact || setup_.closure == Closure::exact || !gaussian_closure_obstacle(setup_).empty())
    return has_law;
  has_wells_ = has_law && std::ranges::count(fast_->observe().caveats, notes::wells) > 0;
  if (has_law && !has_wells_) return true;
  std::unique_ptr<FastVariables> gaussian = relaxed_variables(setup_, stop_);
  if (!gaussian->start(setup_.start)) return has_law;
  fast_ = std::move(gaussian);
  return true;
}

void Flow::expect_curve() {
  has_logarithms_ = !is_bounded(setup_);
  follows_symmetry_ = has_fast_biases(setup_);
}

// Units that the fast variables leave alike would else part by rounding, at an arbitrary time.
void Flow::hold_symmetry() {
  if (!follows_symmetry_ || !fast_->is_local()) return;
  state_.w = fast_->point().w;
  state_.bias = fast_->point().bias;
  held_ = symmetry_of_settled(setup_, state_);
  choose_coordinates();
}

std::vector<double> Flow::coordinates_of(OrderParameters state) const {
  std::vector<double> y;
  y.reserve(coordinates_.size());
  for (const auto& [entry, scale] : coordinates_) {
    const double value = value_at(state, entry);
    y.push_back(scale *
                (is_logarithmic(entry) ? logarithmic_from * std::asinh(value / logarithmic_from) : value));
  }
  return y;
}

std::optional<std::vector<double>> Flow::start() {
  if (setup_.has_fast_variables() && !start_fast_variables()) return std::nullopt;
  hold_symmetry();
  return coordinates_of(setup_.start);
}

double Flow::value_of(std::span<const double> y, std::size_t place) const {
  const double value = y[place] / coordinates_[place].scale;
  return is_logarithmic(coordinates_[place].entry) ? logarithmic_from * std::sinh(value / logarithmic_from)
                                                   : value;
}

void Flow::load(std::span<const double> y) {
  for (const auto& [entry, place] : entries_) {
    const double value = value_at(state_, entry) = value_of(y, place);
    if (entry.kind == Entry::Kind::Q) state_.Q(entry.other, entry.unit) = value;
  }
}

void Flow::repair(double margin) {
  if (repairs_) state_.Q = combined(1, state_.Q, 1, repair_(state_, margin));
}

double Flow::longest_unit() const {
  double longest = 0;
  for (std::size_t i = 0; i < setup_.K; ++i) longest = std::max(longest, state_.Q(i, i));
  return longest;
}

// A search's steps miss the edge by their tolerance, and the repair's kink would hold them up.
bool Flow::has_strayed() const {
  return seeks_rest_ ? largest_magnitude(repair_(state_, 0).values()) > 1e-5 * longest_unit()
                     : !is_semidefinite(joint_fields(setup_, state_).covariance);
}

// Beyond the edge of the possible overlaps a sigmoid's formulas go on smoothly, so it needs no repair until
// the solution strays from that edge. Those of linear units hold everywhere.
bool Flow::accept() {
  repairs_ = repairs_ || has_strayed();
  if (longest_unit() > longest_wanted_) longest_allowed_ = longest_unit();
  const bool goes_on = !fast_ || fast_->keep();
  failure_ = goes_on ? nullptr : fast_->failure();
  return goes_on;
}

bool Flow::change_branch(std::vector<double>& y) {
  load(y);
  repair(repair_margin);
  has_changed_branch_ = fast_->fall(state_);
  failure_ = has_changed_branch_ ? nullptr : fast_->failure();
  if (!has_changed_branch_) return false;
  load(y);
  hold_symmetry();
  y = coordinates_of(state_);
  return true;
}

double Flow::noise() const { return std::max(noise_of_length(), fast_ ? fast_->noise() : 0); }

// A sigmoid's averages take differences of overlaps, to be compared with 1. Other units that are very long
// are running away, and only the exponent matters.
double Flow::noise_of_length() const {
  if (setup_.activation->is_linear()) return 0;
  const double longest = longest_unit();
  if (is_bounded(setup_)) return 1e-15 * longest;
  const double stretch = has_logarithms_ ? std::max(1.0, std::asinh(longest / logarithmic_from)) : 1;
  return std::min(1e-13 * longest, 1e-6) / stretch;
}

// The solver looks past the last time, where a schedule need not be defined.
double Flow::rate_at(double alpha) {
  try {
    return setup_.eta_at(alpha);
  } catch (const InputError&) {
    schedule_end_ = std::min(schedule_end_, alpha);
    return 0;
  }
}

void Flow::check_schedule(double alpha) const {
  if (schedule_end_ < alpha) setup_.eta_at(schedule_end_);
}

double Flow::smooth_span(double time, double wanted) {
  if (!setup_.schedule) return wanted;
  const PolynomialFit::Function rate = [&](double alpha) { return rate_at(alpha); };
  const double shortest_pulse = 1e-3 + 1e-4 * time;
  const auto is_smooth = [&](double span) {
    const PolynomialFit fit(rate, time, time + span);
    const double allowed = 1e-8 * (setup_.eta + fit.size());
    return fit.error(rate) <= allowed && fit.error(rate, shortest_pulse) <= allowed;
  };
  double rough = std::min(wanted, 1 + time / 8);
  if (is_smooth(rough)) return rough;
  double smooth = 0;
  while (rough - smooth > least_span(time) / 2)
    (is_smooth((smooth + rough) / 2) ? smooth : rough) = (smooth + rough) / 2;
  return std::max(smooth, least_span(time));
}

const Forces& Flow::forces_at(const OrderParameters& state) {
  set_student(fields_, state);
  forces_.set_weights(state.w);
  forces_.compute_drift(fields_);
  forces_.compute_diffusion(fields_);
  forces_.compute_pull(fields_.covariance);
  return forces_;
}

bool Flow::derivative(double time, std::span<const double> y, std::span<double> slope) {
  if (seeks_rest_ && !repairs_) return continued_.derivative(time, y, slope);
  load(y);
  repair(repair_margin);
  return slope_of_state(time, y, repairs_, slope);
}

// Units with a kink never rest on the edge: where they merge, the η² term drives them apart.
OdeSystem& Flow::continued() {
  return setup_.activation->has_kink() ? static_cast<OdeSystem&>(*this) : continued_;
}

// Quadrature needs a real covariance. At the edge and beyond it, the slope is thus extrapolated from two
// states within.
bool Flow::Continued::derivative(double time, std::span<const double> y, std::span<double> slope) {
  flow_.load(y);
  const bool goes_on = !uses_quadrature(flow_.setup_) && !takes_exact_closure(flow_.setup_);
  const Matrix excess = goes_on ? Matrix() : flow_.repair_(flow_.state_, resolved_margin);
  if (!(largest_magnitude(excess.values()) > 0)) return flow_.slope_of_state(time, y, false, slope);
  std::vector<double> within(slope.size());
  flow_.state_.Q = combined(1, flow_.state_.Q, 2, excess);
  if (!flow_.slope_of_state(time, y, false, within)) return false;
  flow_.state_.Q = combined(1, flow_.state_.Q, -1, excess);
  if (!flow_.slope_of_state(time, y, false, slope)) return false;
  for (std::size_t j = 0; j < slope.size(); ++j) slope[j] += slope[j] - within[j];
  return true;
}

bool Flow::slope_of_state(double time, std::span<const double> y, bool draws_back, std::span<double> slope) {
  const auto fail = [&](notes::Note reason) {
    failure_ = reason;
    return false;
  };
  if (longest_unit() > longest_allowed_) return fail(notes::too_long);
  if (fast_ && !fast_->settle(state_)) return fail(fast_->failure());
  const OrderParameters& settled = fast_ ? fast_->point() : state_;
  if (has_fast_biases(setup_) && !has_symmetric_second_layer(settled, held_))
    return fail(follows_symmetry_ ? notes::lost_branch : notes::broken_symmetry);
  const Forces& forces = fast_ && setup_.scaling == 0 ? fast_->forces() : forces_at(settled);
  const double eta = rate_at(time);
  for (std::size_t j = 0; j < y.size(); ++j) {
    const auto [kind, i, k] = coordinates_[j].entry;
    const double value = value_of(y, j);
    switch (kind) {
      case Entry::Kind::R:
        slope[j] = eta * (forces.pull(i, setup_.K + k) - setup_.weight_decay * value);
        break;
      case Entry::Kind::Q:
        slope[j] = eta * (forces.pull(i, k) + forces.pull(k, i) - 2 * setup_.weight_decay * value +
                          eta * forces.diffusion(i, k));
        if (draws_back) slope[j] += eta * weight_factor(setup_) * (state_.Q(i, k) - value);
        if (has_logarithms_) slope[j] /= std::hypot(1.0, value / logarithmic_from);
        break;
      case Entry::Kind::w:
        slope[j] = setup_.eta_w * forces.on_w[i];
        break;
      case Entry::Kind::bias:
        slope[j] = setup_.eta_bias * forces.on_bias[i];
        break;
    }
    slope[j] *= coordinates_[j].scale / time_unit_;
    if (std::isinf(slope[j])) return fail(notes::runaway);
  }
  return true;
}

std::optional<Observation> Flow::observe(std::span<const double> y) {
  load(y);
  repair(0);
  Observation seen;
  if (!fast_) {
    set_student(fields_, state_);
    forces_.set_weights(state_.w);
    seen = {.mean = state_, .eg = forces_.error(fields_)};
  } else if (fast_->settle(state_)) {
    seen = fast_->observe();
  } else {
    return std::nullopt;
  }
  if (has_wells_) seen.caveats.push_back(notes::wells);
  if (has_changed_branch_) seen.caveats.push_back(notes::new_branch);
  if (!is_resolved(setup_, state_.Q)) seen.caveats.push_back(notes::coarse);
  const bool has_kink = setup_.activation->has_kink() || setup_.teacher_activation->has_kink();
  if (has_kink && uses_quadrature(setup_) && setup_.K + setup_.M > 2) seen.caveats.push_back(notes::kinked);
  seen.mean = sample_.restored(seen.mean);
  return seen;
}

double Flow::seek_rest(double eta) {
  setup_.eta = eta;
  seeks_rest_ = true;
  longest_wanted_ = 1e9 * overlap_unit_;
  longest_allowed_ = std::min(longest_allowed_, 1e12 * overlap_unit_);
  return time_unit_ = fastest_rate(setup_);
}

// Long units with trained w are as good as homogeneous, so nothing holds them back that has not done so by
// then. A sigmoid does have fixed points at any length, but within about 1% of the rate that ends them.
Equilibrium::Limits Flow::search_limits() const {
  Equilibrium::Limits limits{.evaluations = options().max_evaluations};
  if (setup_.is_wide() && setup_.eta > 0) {
    const double of_first_layer = fastest_rate(setup_) / (weight_factor(setup_) * setup_.eta);
    limits.slowest_time = std::min(of_first_layer * static_cast<double>(setup_.whole_K), 1e20);
  }
  if (setup_.weight_decay > 0) return limits;
  const double length =
      std::max(largest_magnitude(setup_.T.values()), largest_magnitude(setup_.start.Q.values()));
  const double size = std::max({1.0, largest_magnitude(setup_.v), length / overlap_unit_});
  limits.drift = size * (!is_bounded(setup_) && setup_.trains_w() ? 100 : 1e4);
  return limits;
}

notes::Note Flow::why_ended(const OdeSolver& solver) {
  const notes::Note failure = failure_ != nullptr ? failure_ : fast_failure();
  const std::optional<Observation> last = observe(solver.state());
  if (last && !(last->eg <= runaway_error) && !solver.is_spent()) return notes::runaway;
  if (solver.is_spent()) return notes::spent;
  return failure != nullptr ? failure : notes::singular;
}

OdeOptions Flow::options() const {
  const double seconds = seconds_per_derivative(setup_, sample_.symmetry);
  const bool has_kink = setup_.activation->has_kink() || setup_.teacher_activation->has_kink();
  OdeOptions options{.max_evaluations = static_cast<std::uint64_t>(std::clamp(60 / seconds, 5e3, 5e6)),
                     .may_rest = !setup_.schedule,
                     .stop = stop_};
  // Where relu units merge, vanish or reach the teacher, their averages are not smooth and carry noise of up
  // to 1e-11.
  if (has_kink || seconds > 1e-3) options.tolerance = 1e-10;
  options.resting_tolerance = options.tolerance / (has_kink ? 5 : 100);
  // The root that fast biases rest at can be ill-conditioned.
  if (has_fast_biases(setup_))
    options.loosest_tolerance = 5e-8;
  else if (has_kink)
    options.loosest_tolerance = 5e-9;

  double of_rules = fast_ ? fast_->tolerance() : 0;
  if (uses_quadrature(setup_)) {
    const bool is_rough =
        setup_.activation->function->jumps(2) || setup_.teacher_activation->function->jumps(2);
    of_rules = std::max(of_rules, setup_.K + setup_.M == 2 ? 1e-10 : is_rough ? 1e-7 : 1e-9);
  }
  if (of_rules == 0) return options;
  options.tolerance = of_rules;
  options.resting_tolerance = of_rules / 100;
  options.least_size = 0.3;
  options.steps_between_reviews = 25;
  options.loosest_tolerance = std::min(1e3 * of_rules, 2e-4);
  return options;
}

Symmetry symmetry_of_curve(const Setup& setup) {
  return has_fast_biases(setup) ? Symmetry(setup.K + setup.M) : symmetry_of_start(setup);
}

}  // namespace etasweep::online
