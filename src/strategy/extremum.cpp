// The search for the least value of a column.
//
// The nearest sites that are clearly higher than the best one bracket it. That serves for a theory, a kink
// and a cliff, but near a smooth minimum it would take 16 times the runs to halve the bracket. There the
// slope comes from a quintic, over the widest window in which a cubic would still do: the terms that are too
// small to be seen are fitted all the same, and the bias is left to those after them. Noise can hide a kink,
// which a polynomial would misplace, so the interval also takes in the vertex of two lines while they fit.
#include <algorithm>

#include "strategy/local_fit.hpp"
#include "strategy/search.hpp"

namespace etasweep::strategy {
namespace {

// Above 1.96, since the window is chosen by the same runs, and the search ends when it happens to look good.
constexpr double z_of_slope = 2;
constexpr double z_of_kink = 1.7;  // Less, since the slope's interval is added to it.

constexpr double higher_z = 4.5;  // It is tested at every site in every round, and a false bracket stays.
constexpr double hump_z = 5;
constexpr double followed_curvature_z = 6;
constexpr double trusted_curvature_z = 12;  // With less, a lopsided kink could pass for a parabola.
constexpr double window_ratio = 0.8;
constexpr double margin_ratio = 0.93;  // On top of that, below a window that only just passes.
constexpr std::size_t least_fitted_sites = 9;

double height_z(const Site& site, const Site& above) {
  if (!std::isfinite(site.mean) || !std::isfinite(above.mean)) return site.mean == above.mean ? 0 : infinity;
  const double rounding = 1e-15 * std::abs(above.mean) + 1e-300;
  return (site.mean - above.mean) / std::max(std::hypot(site.error(), above.error()), rounding);
}

double upper_bound(const Site& site) {
  return std::isnan(site.mean) ? infinity : site.mean + 3 * site.error();
}

// In errors of the slope. A polynomial misplaces a minimum that is both lopsided and more pointed than it can
// show. The constants are from simulations of rounded kinks.
double allowance_for_bias(const LocalFit& fit) {
  const double lopsidedness = std::abs(fit.z_of_degree(3)) / fit.z_of_degree(2);
  return lopsidedness * (0.5 + 1.5 * std::max(0.0, -fit.z_of_degree(4)));
}

class Extremum final : public Method {
 public:
  Result decide(Line& line) override {
    line_ = &line;
    ++round_;
    choose_sites();
    if (upper_bound(*best_) == infinity) return without_numbers();
    if (!several_ && settle_on_one_well()) choose_sites();
    left_ = right_ = best_;
    while (left_ != &sites_.front() && !is_higher(*left_)) --left_;
    while (right_ != &sites_.back() && !is_higher(*right_)) ++right_;
    if (std::ranges::all_of(sites_, [](const Site& site) { return site.variance == 0; })) return bisect();

    const std::optional<LocalFit> fit = widest_fit();
    if (fit && rises_from_an_edge(*fit)) return outside();
    if (const std::optional<Result> result = fit ? follow(*fit) : std::nullopt) return *result;
    return fill_bracket();
  }

 private:
  bool is_higher(const Site& site) const { return height_z(site, *best_) > higher_z; }
  Outcome success() const { return several_ ? Outcome::several : Outcome::found; }
  Result outside() const {
    return {.outcome = several_ ? Outcome::several : Outcome::outside, .remark = Remark::edge};
  }

  void choose_sites() {
    const std::vector<Site>& all = line_->sites();
    sites_ = {std::ranges::lower_bound(all, well_.low, {}, &Site::u),
              std::ranges::upper_bound(all, well_.high, {}, &Site::u)};
    best_ = &*std::ranges::min_element(sites_, {}, upper_bound);
  }

  Result without_numbers() {
    if (round_ > 2) return {.outcome = Outcome::undefined};
    for (std::size_t i = 1; i < sites_.size(); ++i) {
      const double gap = sites_[i].u - sites_[i - 1].u;
      line_->ask(sites_[i].u - gap / 2, gap, first_probe_runs);
    }
    outcome_if_stuck = Outcome::undefined;
    return {};
  }

  // A second well counts if it is nearly as deep as the best, seen from the hump between them.
  bool settle_on_one_well() {
    for (const int step : {-1, 1}) {
      const Site* end = step < 0 ? &sites_.front() : &sites_.back();
      const Site* hump = best_;
      for (const Site* site = best_; site != end;) {
        site += step;
        if (!std::isfinite(site->mean)) continue;
        if (site->mean - 2 * site->error() > hump->mean - 2 * hump->error()) hump = site;
        const bool is_deep = site->mean - best_->mean < (hump->mean - best_->mean) / 4;
        if (!is_deep || height_z(*hump, *site) < hump_z || height_z(*hump, *best_) < hump_z) continue;
        if (hump->mean - site->mean < 1e-9 * std::abs(hump->mean)) continue;  // Rounding makes humps too.
        (step < 0 ? well_.low : well_.high) = hump->u;
        several_ = true;
        break;
      }
    }
    return several_;
  }

  Result bracketed(double u, Remark remark) const {
    if (!line_->is_narrow(left_->u, right_->u))
      return line_->result(u, left_->u, right_->u, Outcome::searching, remark);
    if (!is_higher(*left_) || !is_higher(*right_)) return outside();
    const bool at_cliff = !std::isfinite(left_->mean) || !std::isfinite(right_->mean);
    return line_->result(u, left_->u, right_->u, success(), at_cliff ? Remark::step : Remark::none);
  }

  // Without noise, the sites within the bracket are all equal.
  Result bisect() {
    const Site* first = is_higher(*left_) ? left_ + 1 : left_;
    const Site* last = is_higher(*right_) ? right_ - 1 : right_;
    for (const auto& [from, to] : {std::pair(left_, first), std::pair(last, right_)}) {
      if (from != to) line_->ask((from->u + to->u) / 2, to->u - from->u, first_probe_runs);
    }
    if (last == first + 1) line_->ask((first->u + last->u) / 2, last->u - first->u, first_probe_runs);
    const bool is_flat = last > first + 1;
    const bool at_edge = first == last && (best_->u == 0 || best_->u == 1);
    Result result = bracketed((first->u + last->u) / 2, is_flat ? Remark::flat : Remark::none);
    outcome_if_stuck = is_flat ? Outcome::several : (at_edge ? Outcome::outside : success());
    if (result.outcome == Outcome::searching && is_flat && !line_->is_narrow(first->u, last->u) &&
        line_->is_narrow(left_->u, first->u) && line_->is_narrow(last->u, right_->u)) {
      result.outcome = Outcome::several;
    }
    return result;
  }

  std::optional<LocalFit> widest_fit() const {
    const Site* first = best_;
    const Site* last = best_;
    while (first != &sites_.front() && std::isfinite(first[-1].mean)) --first;
    while (last != &sites_.back() && std::isfinite(last[1].mean)) ++last;
    const double centre = centre_ > left_->u && centre_ < right_->u ? centre_ : best_->u;
    double reach = std::max(centre - first->u, last->u - centre) * 1.001;
    for (bool is_widest = true, narrowed = false; reach > 1e-12; reach *= window_ratio, is_widest = false) {
      LocalFit fit(*line_, {std::max(centre - reach, first->u), std::min(centre + reach, last->u)},
                   LocalFit::most_degree);
      if (fit.size() < least_fitted_sites) break;
      const double beyond_cubic = std::hypot(fit.z_of_degree(4), fit.z_of_degree(5), fit.z_of_degree(6));
      const bool fits = fit.misfit() < 2.5 && beyond_cubic * beyond_cubic < (narrowed ? 12 : 9);
      fit.lower_to(5);
      // A window that only just passes is biased, so a narrower one is taken.
      if (fits && (is_widest || narrowed)) return fit;
      narrowed = fits;
      if (fits) reach *= margin_ratio;
    }
    return std::nullopt;
  }

  bool rises_from_an_edge(const LocalFit& fit) const {
    const auto falls_towards = [&](const Site& edge, const Site& inner, double sign) {
      const auto [low, high] = fit.window();
      return !is_higher(edge) && edge.u == (1 - sign) / 2 && edge.u >= low && edge.u <= high &&
             inner.u >= low && inner.u <= high && sign * fit.at(edge.u, 1).z() > higher_z;
    };
    return falls_towards(*left_, *right_, 1) || falls_towards(*right_, *left_, -1);
  }

  std::optional<Result> follow(const LocalFit& fit) {
    const auto [first, last] = fit.window();
    const std::optional<double> root = fit.lowest();
    if (!root || fit.z_of_degree(2) < followed_curvature_z) return std::nullopt;
    const std::optional<LocalFit::Window> kink = fit.kink(z_of_kink);
    const double z = z_of_slope + (kink ? 0 : allowance_for_bias(fit));
    std::optional<double> low = fit.bound(1, *root, first, z);
    std::optional<double> high = fit.bound(1, *root, last, z);
    if (!low || !high) return std::nullopt;
    if (kink) {
      low = std::min(*low, kink->low);
      high = std::max(*high, kink->high);
    }

    // Most runs go half-way out, where they say most about the slope in the middle; the innermost tell a kink
    // from a curve. The places differ from round to round, so that a misfit can show.
    centre_ = *root;
    const double runs = round_runs(fit.runs() / 16);
    const double stretch = 1 - 0.06 * (round_ % 4);
    for (const double reach : {first - centre_, last - centre_}) {
      for (const auto& [place, share] :
           {std::pair(0.99, 1), std::pair(0.75, 1), std::pair(0.45, 2), std::pair(0.15, 1)})
        line_->ask(centre_ + reach * place * stretch, std::abs(reach) / 4, share * runs);
    }
    if (line_->asked().empty()) return std::nullopt;
    if (fit.z_of_degree(2) < trusted_curvature_z)
      return bracketed(std::clamp(*root, left_->u, right_->u), Remark::none);
    return line_->result(*root, *low, *high, line_->is_narrow(*low, *high) ? success() : Outcome::searching);
  }

  Result fill_bracket() {
    constexpr int probes = 6;
    const double width = right_->u - left_->u;
    if (width > 0.6 * last_width_) runs_ *= 2;
    last_width_ = width;
    for (int i = 0; i < probes; ++i)
      line_->ask(left_->u + width * (i + 0.3 + 0.2 * (round_ % 3)) / probes, width / probes, runs_);
    for (const Site* site : {left_, best_, right_}) {
      if (site->runs < runs_ && std::isfinite(site->mean)) line_->redouble(*site);
    }
    const bool is_alone = right_ - left_ == 2 && is_higher(*left_) && is_higher(*right_);
    if (line_->goal().whole && is_alone) outcome_if_stuck = success();
    const bool at_edge = right_ - left_ == 1 && (is_higher(*left_) || is_higher(*right_));
    if (at_edge && line_->asked().empty()) return outside();
    return bracketed(best_->u, is_alone ? Remark::none : Remark::flat);
  }

  // Of the round that is being decided.
  Line* line_ = nullptr;
  std::span<const Site> sites_;
  const Site* best_ = nullptr;
  const Site* left_ = nullptr;  // Clearly higher than the best, or else the end of the range.
  const Site* right_ = nullptr;

  int round_ = 0;
  LocalFit::Window well_;  // Of several, the one that is followed.
  bool several_ = false;
  double centre_ = not_a_number;
  double runs_ = first_probe_runs;
  double last_width_ = infinity;
};

}  // namespace

std::unique_ptr<Method> make_extremum() { return std::make_unique<Extremum>(); }

}  // namespace etasweep::strategy
