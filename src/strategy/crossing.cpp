// The search for the place where a column passes a level.
//
// Sites that are clearly above and below the level bracket it. While every probe is clear, the bracket is cut
// down, and that is all that a step or a theory needs. Once some probe is not, the noise matters: most runs
// then go to the estimate itself, where they say most, and the rest to two flanks that fix the slope. The
// flanks close in as the runs grow, so the bias of a local quadratic falls faster than its error.
#include <algorithm>
#include <utility>

#include "strategy/local_fit.hpp"
#include "strategy/search.hpp"

namespace etasweep::strategy {
namespace {

// A little above 1.96, since a search stops at the first interval that happens to be narrow enough.
constexpr double z_of_interval = 2.03;

constexpr double clear_z = 3;
constexpr double certain_z = 4.5;
constexpr double flank_z = 2.2;         // How far from the level a flank is meant to be.
constexpr double window_in_flanks = 3;  // The half-width of the fit.
constexpr double core_in_flanks = 0.6;
constexpr double trusted_slope_z = 4.5;
constexpr double survey_runs = 64;  // What a site away from the crossing may take to become clear.

class Crossing final : public Method {
 public:
  Result decide(Line& line) override {
    line_ = &line;
    logistic_ = line.is_binary() && level() > 0 && level() < 1;
    mark_sides();
    if (changes_.size() > 1 && !settle_on_first_change()) return spanning_changes();
    if (!changes_.empty()) return narrow(changes_[0].first, changes_[0].second);
    return without_change();
  }

 private:
  struct Mark {
    const Site* site = nullptr;
    double z = 0;  // NaN where the column is.

    bool is_clear() const { return std::abs(z) >= clear_z; }
    bool is_open() const { return std::abs(z) < clear_z; }
  };

  struct Estimate {
    double root = 0;
    double slope = 0;
    std::optional<LocalFit::Window> interval;
  };

  double level() const { return line_->goal().level; }
  double u(std::size_t index) const { return marks_[index].site->u; }
  Outcome success() const { return several_ ? Outcome::several : Outcome::found; }

  // Enough for a sample of all zeros, or all ones, to be clear.
  double least_runs() const {
    return logistic_ ? round_runs(-clear_z * clear_z / std::log(std::max(level(), 1 - level())))
                     : first_probe_runs;
  }

  // The signed root of the binomial deviance, or Student's t as a normal deviate (Wallace 1959).
  double deviate(const Site& site, bool ties_are_above) const {
    const double offset = site.mean - level();
    if (!std::isfinite(offset)) return offset;
    if (logistic_) {
      const auto term = [](double seen, double due) { return seen > 0 ? seen * std::log(seen / due) : 0; };
      const double deviance = 2 * site.count * (term(site.mean, level()) + term(1 - site.mean, 1 - level()));
      return std::copysign(std::sqrt(std::max(deviance, 0.0)), offset);
    }
    const double n = site.count - 1;
    if (!line_->is_exact() && n < 1) return 0;
    if (site.squares == 0) return offset > 0 || (offset == 0 && ties_are_above) ? infinity : -infinity;
    const double t2 = offset * offset * site.count * n / site.squares;
    return std::copysign((8 * n + 1) / (8 * n + 3) * std::sqrt(n * std::log1p(t2 / n)), offset);
  }

  void mark_sides() {
    const std::vector<Site>& sites = line_->sites();
    const bool any_below = std::ranges::any_of(sites, [&](const Site& site) { return site.mean < level(); });
    marks_.clear();
    changes_.clear();
    most_runs_ = 0;
    std::optional<std::size_t> last;
    for (const Site& site : sites) {
      if (site.u > end_) break;
      marks_.push_back({&site, deviate(site, any_below)});
      most_runs_ = std::max<double>(most_runs_, site.runs);
      if (!marks_.back().is_clear()) continue;
      if (last && (marks_[*last].z > 0) != (marks_.back().z > 0))
        changes_.emplace_back(*last, marks_.size() - 1);
      last = marks_.size() - 1;
    }
  }

  // A small sample of a skewed law can be far off and look sure of itself, so it takes runs too.
  bool confirm(std::size_t index) {
    const Mark& mark = marks_[index];
    const bool is_certain =
        std::abs(mark.z) >= certain_z && mark.site->runs >= std::max(32.0, most_runs_ / 8);
    if (is_certain || !line_->can_grow(*mark.site)) return true;
    line_->redouble(*mark.site);
    return false;
  }

  bool settle_on_first_change() {
    std::vector<std::size_t> witnesses = {changes_[0].first, changes_[0].second, changes_[1].first,
                                          changes_[1].second};
    witnesses.erase(std::unique(witnesses.begin(), witnesses.end()), witnesses.end());
    bool certain = true;
    for (const std::size_t index : witnesses) certain = confirm(index) && certain;
    if (!certain) return false;
    several_ = true;
    end_ = u(changes_[1].first);
    mark_sides();
    return !changes_.empty();
  }

  Result spanning_changes() const {
    if (changes_.empty()) return {};
    const double low = u(changes_.front().first);
    const double high = u(changes_.back().second);
    return line_->result((low + high) / 2, low, high, Outcome::searching);
  }

  // Looks into the gap between a number and a NaN. True if that is as narrow as the tolerance.
  bool approach_undefined(std::size_t left) {
    if (std::isnan(marks_[left].z) == std::isnan(marks_[left + 1].z)) return true;
    line_->ask((u(left) + u(left + 1)) / 2, u(left + 1) - u(left), least_runs());
    return line_->is_narrow(u(left), u(left + 1));
  }

  Result without_change() {
    const auto first = std::ranges::find_if(marks_, &Mark::is_clear);
    const std::size_t last = marks_.size() - 1;
    if (first != marks_.end() && marks_[0].is_open() != marks_[last].is_open()) {
      std::size_t last_clear = last;
      while (!marks_[last_clear].is_clear()) --last_clear;
      return marks_[0].is_open() ? narrow(0, first - marks_.begin()) : narrow(last_clear, last);
    }
    const Result unknown = line_->result(not_a_number, 0, 1, Outcome::searching);
    for (const Mark& mark : marks_) {
      if (mark.is_open()) line_->redouble(*mark.site);
    }
    if (std::ranges::any_of(marks_, &Mark::is_open)) return unknown;
    for (const std::size_t edge : {std::size_t{0}, last}) {
      if (marks_[edge].is_clear()) confirm(edge);
    }
    if (!std::exchange(scanned_twice_, true)) {
      for (std::size_t i = 0; i < last; ++i) line_->ask((u(i) + u(i + 1)) / 2, u(i + 1) - u(i), least_runs());
    }
    if (!line_->asked().empty()) return unknown;
    if (first == marks_.end()) return {.outcome = Outcome::undefined};

    constexpr std::size_t most_borders = 4;
    bool done = true;
    for (std::size_t i = 0; i < last && line_->asked().size() < most_borders; ++i)
      done = approach_undefined(i) && done;
    const bool any_undefined = !std::ranges::all_of(marks_, &Mark::is_clear);
    const Remark side = first->z > 0 ? Remark::all_above : Remark::all_below;
    outcome_if_stuck = Outcome::outside;
    return {.outcome = done ? Outcome::outside : Outcome::searching,
            .remark = any_undefined ? Remark::partly_undefined : side};
  }

  // Another crossing may hide where sites are not clear. True once they have had their share.
  bool survey() {
    const double due = std::max(survey_runs, least_runs());
    bool done = true;
    for (const Mark& mark : marks_) {
      const Site& site = *mark.site;
      if (!site.scanned || !mark.is_open() || !line_->can_grow(site)) continue;
      if (site.runs < std::max(due, line_->runs_used() / 128)) line_->redouble(site);
      done = done && site.runs >= due;
    }
    return done;
  }

  Result narrow(std::size_t a, std::size_t b) {
    const bool surveyed = survey();
    const bool any_open = std::any_of(&marks_[a], &marks_[b] + 1, [](const Mark& m) { return m.is_open(); });
    Result result = any_open ? regress(a, b) : cut(a, b);
    if (!surveyed) result.outcome = Outcome::searching;

    // Small probes between large ones could go on for ever without changing anything.
    const double width = result.high - result.low;
    idle_rounds_ = width < 0.9 * narrowest_ ? 0 : idle_rounds_ + 1;
    if (idle_rounds_ == 0) narrowest_ = width;
    if (idle_rounds_ >= 4) floor_runs_ = round_runs(line_->runs_used() / 8);
    return result;
  }

  Result reached(double root, double low, double high, Remark remark) const {
    if (remark == Remark::none && (low <= 0 || high >= 1)) remark = Remark::edge;
    const Outcome outcome = line_->is_narrow(low, high) ? success() : Outcome::searching;
    if (outcome == Outcome::found && (high < 0 || low > 1))
      return {.outcome = Outcome::outside, .remark = remark};
    return line_->result(std::clamp(root, 0.0, 1.0), low, high, outcome, remark);
  }

  // Whether the column changes as much across the bracket as it does over many times that width.
  bool is_step(std::size_t a, std::size_t b) const {
    const double reach = 8 * (u(b) - u(a));
    std::size_t left = a;
    std::size_t right = b;
    while (left > 0 && u(a) - u(left) < reach) --left;
    while (right + 1 < marks_.size() && u(right) - u(b) < reach) ++right;
    const auto change = [&](std::size_t i, std::size_t j) {
      return std::abs(marks_[j].site->mean - marks_[i].site->mean);
    };
    return std::isinf(change(a, b)) || (u(right) - u(left) > reach && change(a, b) > change(left, right) / 3);
  }

  // The middle halves the bracket whatever the shape, and the secant does far better on a smooth one.
  Result cut(std::size_t a, std::size_t b) {
    flank_ = 0;
    const double width = u(b) - u(a);
    if (b > a + 1) {
      const bool left_done = approach_undefined(a);
      const bool done = approach_undefined(b - 1) && left_done;
      Result result = reached(u(a) + width / 2, u(a), u(b), Remark::partly_undefined);
      outcome_if_stuck = Outcome::undefined;
      if (done && result.outcome == Outcome::searching) result.outcome = Outcome::undefined;
      return result;
    }
    const Site& left = *marks_[a].site;
    const Site& right = *marks_[b].site;
    const bool step = is_step(a, b);
    const bool is_tied = left.mean == level() || right.mean == level();  // Perhaps over a whole stretch.
    const double share = step || is_tied ? 0.5 : (level() - left.mean) / (right.mean - left.mean);
    const double runs = std::max({least_runs(), floor_runs_, round_runs(std::min(left.runs, right.runs))});
    line_->ask(u(a) + width / 2, width, runs);
    if (!logistic_ && std::abs(share - 0.5) > 0.05)
      line_->ask(u(a) + width * std::clamp(share, 1.0 / 64, 63.0 / 64), width / 16, runs);
    outcome_if_stuck = success();
    return reached(u(a) + width * share, u(a), u(b), step ? Remark::step : Remark::none);
  }

  // The level comes from the sites next to the root alone, and only the slope from the whole fit, whose shape
  // then hardly matters. The interval is Fieller's, for the ratio of the two.
  void pin_down(Estimate& found, const LocalFit& fit) const {
    const double reach = core_in_flanks * flank_;
    const LocalFit core(*line_, {found.root - reach, found.root + reach}, 0, level(), logistic_);
    if (core.size() == 0 || fitted_rounds_ < 2) return;
    const LocalFit::Value offset = core.at(found.root, 0);
    LocalFit::Value slope = fit.at((found.root + core.centroid()) / 2, 1);
    const LocalFit inner(*line_, {centre_ - 1.5 * flank_, centre_ + 1.5 * flank_}, 1, level(), logistic_);
    const double ratio = inner.at(found.root, 1).value / slope.value;
    if (!(ratio > 0)) return;
    if (ratio < 1) slope = {slope.value * ratio, slope.error * ratio};
    const double steepness = std::pow(slope.value, 2) - std::pow(z_of_interval * slope.error, 2);
    if (!(steepness > 0)) return;
    const double middle = core.centroid() - offset.value * slope.value / steepness;
    const double half_width = z_of_interval *
                              std::hypot(offset.value * slope.error, offset.error * std::sqrt(steepness)) /
                              steepness;
    found.root = core.centroid() - offset.value / slope.value;
    found.interval = {middle - half_width, middle + half_width};
  }

  std::optional<Estimate> estimate(bool rising) const {
    constexpr std::size_t enough_sites = 6;
    std::vector<double> distances;
    for (const Mark& mark : marks_) {
      if (std::isfinite(mark.site->mean)) distances.push_back(std::abs(mark.site->u - centre_));
    }
    std::sort(distances.begin(), distances.end());
    const double widest =
        std::max(window_in_flanks * flank_, 1.001 * distances[std::min(enough_sites, distances.size()) - 1]);
    for (const double reach : {widest, 2 * flank_, 1.2 * flank_}) {
      const LocalFit fit(*line_, {centre_ - reach, std::min(centre_ + reach, end_)}, 2, level(), logistic_);
      if (fit.size() < 3 || !(fit.misfit() < 2.5)) continue;
      const double near = std::min(reach, 2 * flank_);
      const std::optional<double> root = fit.root(0, centre_ - near, centre_ + near);
      if (!root) continue;
      const LocalFit::Value slope = fit.at(*root, 1);
      if (!((rising ? slope.z() : -slope.z()) > (line_->goal().shared_noise ? 0.5 : 2))) continue;
      Estimate found{.root = *root, .slope = std::abs(slope.value)};
      if (fit.size() >= enough_sites && std::abs(fit.z_of_degree(1)) > trusted_slope_z) pin_down(found, fit);
      return found;
    }
    return std::nullopt;
  }

  // Without a curve to go by: more runs for the sites in doubt, and a probe between them and each end.
  void grope(std::size_t a, std::size_t b) {
    for (std::size_t i = a; i <= b; ++i) {
      if (marks_[i].is_open()) line_->redouble(*marks_[i].site);
    }
    for (const auto& [end, inner] : {std::pair(a, a + 1), std::pair(b, b - 1)}) {
      const double gap = std::abs(u(end) - u(inner));
      if (marks_[end].is_clear() && gap > (u(b) - u(a)) / 4)
        line_->ask((u(end) + u(inner)) / 2, gap,
                   std::max(least_runs(), round_runs(marks_[inner].site->runs)));
    }
    flank_ = 0;
  }

  Result regress(std::size_t a, std::size_t b) {
    double runs = 0;
    double moment = 0;
    double variance = 0;
    for (std::size_t i = a; i <= b; ++i) {
      const Site& site = *marks_[i].site;
      if (!marks_[i].is_open()) continue;
      runs += site.runs;
      moment += site.runs * site.u;
      variance += site.runs * site.variance;
    }
    if (flank_ == 0 || centre_ < u(a) || centre_ > u(b)) {
      centre_ = moment / runs;
      flank_ = std::max(flank_, (u(b) - u(a)) / 2);
    }
    const std::optional<Estimate> found = estimate(marks_[a].is_clear() ? marks_[a].z < 0 : marks_[b].z > 0);
    const double guess = std::clamp(found ? found->root : centre_, u(a), u(b));
    const Result result = found && found->interval ? reached(found->root, found->interval->low,
                                                             found->interval->high, Remark::none)
                                                   : reached(guess, u(a), u(b), Remark::none);
    if (!found || line_->goal().whole || idle_rounds_ % 8 == 7) {
      grope(a, b);
      for (std::size_t i = a; i < b && line_->goal().whole; ++i) line_->ask((u(i) + u(i + 1)) / 2, 0, runs);
      return result;
    }
    const double centre_runs = std::max({least_runs(), floor_runs_, round_runs(runs / 2.5)});
    const double flank_runs = std::max(least_runs(), centre_runs / 4);
    const double spread = logistic_ ? 1 / std::sqrt(level() * (1 - level())) : std::sqrt(variance / runs);
    ++fitted_rounds_;
    centre_ = std::clamp(found->root, 0.0, end_);
    flank_ = std::clamp(flank_z * spread / (found->slope * std::sqrt(flank_runs)), 1e-12,
                        std::max({centre_ - u(a), u(b) - centre_, flank_ / 2, 1e-12}));
    line_->ask(centre_, flank_, centre_runs);
    for (const double side : {-1, 1}) {
      const double place = centre_ + side * flank_;
      line_->ask(place >= 0 && place <= end_ ? place : centre_ - side * flank_ / 2, flank_, flank_runs);
    }
    return result;
  }

  // Of the round that is being decided.
  Line* line_ = nullptr;
  std::vector<Mark> marks_;
  std::vector<std::pair<std::size_t, std::size_t>> changes_;  // Neighbours among the clear marks that differ.
  double most_runs_ = 0;
  bool logistic_ = false;

  double end_ = 1;  // Of several crossings, those beyond the first are left alone.
  bool several_ = false;
  bool scanned_twice_ = false;
  int fitted_rounds_ = 0;
  int idle_rounds_ = 0;
  double narrowest_ = infinity;
  double floor_runs_ = 0;
  double centre_ = 0;
  double flank_ = 0;  // The distance of the last flanks from the centre; 0 if the last round had none.
};

}  // namespace

std::unique_ptr<Method> make_crossing() { return std::make_unique<Crossing>(); }

}  // namespace etasweep::strategy
