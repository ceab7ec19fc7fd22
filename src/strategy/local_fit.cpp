#include "strategy/local_fit.hpp"

#include <algorithm>

namespace etasweep::strategy {
namespace {

double logit(double share) { return std::log(share / (1 - share)); }

template <class Test>
double turning_point(double holds, double fails, Test test) {
  for (int i = 0; i < 30; ++i) {
    const double middle = (holds + fails) / 2;
    (test(middle) ? holds : fails) = middle;
  }
  return fails;
}

}  // namespace

LocalFit::LocalFit(const Line& line, Window window, int degree, double level, bool logistic)
    : window_(window), degree_(degree), shared_noise_(line.goal().shared_noise) {
  std::vector<const Site*> sites;
  double size = 1e-100;
  for (const Site& site : line.sites()) {
    if (site.u < window.low || site.u > window.high || !std::isfinite(site.mean)) continue;
    sites.push_back(&site);
    runs_ += site.runs;
    size = std::max(size, std::abs(site.mean) - 10 * site.error());
  }
  degree_ = std::min(degree, static_cast<int>(sites.size()) - 1);
  for (const Site* site : sites) {
    const double error = std::max(site->error(), 1e-13 * size);
    terms_.push_back({.u = site->u, .y = site->mean - level, .weight = 1 / (error * error)});
  }
  logistic ? solve_logistic(sites, level) : solve();

  const double freedom = static_cast<double>(terms_.size()) - degree_ - 1;
  for (const Term& term : terms_) chi2_ += term.weight * std::pow(term.y - curve(term.basis), 2);
  if (freedom < 1) return;
  const double spread = 2 / (9 * freedom);  // Wilson and Hilferty.
  misfit_ = (std::cbrt(chi2_ / freedom) - 1 + spread) / std::sqrt(spread);
}

// P(k+1) = (x - shift(k)) P(k) - norm(k)/norm(k-1) P(k-1).
void LocalFit::solve() {
  for (Term& term : terms_) term.basis[0] = 1;
  for (int k = 0; k <= degree_; ++k) {
    double norm = 0;
    double moment = 0;
    double projection = 0;
    coefficients_[k] = 0;
    for (const Term& term : terms_) {
      const double weighted = term.weight * term.basis[k];
      norm += weighted * term.basis[k];
      moment += weighted * term.basis[k] * scaled(term.u);
      projection += weighted * term.y;
    }
    norms_[k] = norm;
    shifts_[k] = moment / norm;
    coefficients_[k] = projection / norm;
    if (k == degree_) break;
    for (Term& term : terms_) {
      term.basis[k + 1] = (scaled(term.u) - shifts_[k]) * term.basis[k] -
                          (k > 0 ? norm / norms_[k - 1] * term.basis[k - 1] : 0);
    }
  }
}

// Iteratively reweighted. Each site gets a twentieth of a run at the level itself, which keeps the slope
// finite where the sites are all 0 on one side and all 1 on the other.
void LocalFit::solve_logistic(const std::vector<const Site*>& sites, double level) {
  constexpr double prior_runs = 0.05;
  for (int round = 0; round < 8; ++round) {
    for (std::size_t i = 0; i < sites.size(); ++i) {
      const Site& site = *sites[i];
      const double seen = (site.mean * site.count + prior_runs * level) / (site.count + prior_runs);
      const double guess = round == 0 ? logit((site.mean * site.count + level) / (site.count + 1))
                                      : std::clamp(curve(terms_[i].basis) + logit(level), -15.0, 15.0);
      const double share = 1 / (1 + std::exp(-guess));
      terms_[i].y = guess - logit(level) + (seen - share) / (share * (1 - share));
      terms_[i].weight = site.count * share * (1 - share);
    }
    solve();
  }
}

LocalFit::Basis LocalFit::basis_at(double u, int order) const {
  Basis values{1};
  Basis slopes{};
  for (int k = 0; k < degree_; ++k) {
    const double offset = scaled(u) - shifts_[k];
    const double ratio = k > 0 ? norms_[k] / norms_[k - 1] : 0;
    const int before = std::max(k - 1, 0);
    values[k + 1] = offset * values[k] - ratio * values[before];
    slopes[k + 1] = offset * slopes[k] - ratio * slopes[before] + values[k] / (window_.high - window_.low);
  }
  return order == 0 ? values : slopes;
}

double LocalFit::curve(const Basis& basis) const {
  double sum = 0;
  for (int k = 0; k <= degree_; ++k) sum += coefficients_[k] * basis[k];
  return sum;
}

// Errors that may be correlated in any way add up, at worst, in full.
LocalFit::Value LocalFit::at(double u, int order) const {
  const Basis basis = basis_at(u, order);
  double sum = 0;
  if (!shared_noise_) {
    for (int k = 0; k <= degree_; ++k) sum += basis[k] * basis[k] / norms_[k];
    return {curve(basis), std::sqrt(sum)};
  }
  for (const Term& term : terms_) {
    double influence = 0;
    for (int k = 0; k <= degree_; ++k) influence += basis[k] * term.basis[k] / norms_[k];
    sum += std::abs(influence) * std::sqrt(term.weight);
  }
  return {curve(basis), sum};
}

double LocalFit::z_of_degree(int degree) const {
  return degree <= degree_ ? coefficients_[degree] * std::sqrt(norms_[degree]) : 0;
}

std::optional<double> LocalFit::root(int order, double from, double to) const {
  const auto is_positive = [&](double u) { return curve(basis_at(u, order)) > 0; };
  const bool at_start = is_positive(from);
  if (at_start == is_positive(to)) return std::nullopt;
  return turning_point(from, to, [&](double u) { return is_positive(u) == at_start; });
}

std::optional<double> LocalFit::lowest() const {
  constexpr int steps = 32;
  const auto place = [&](int step) { return std::lerp(window_.low, window_.high, 1.0 * step / steps); };
  int best = 0;
  double least = infinity;
  for (int step = 0; step <= steps; ++step) {
    const double height = curve(basis_at(place(step), 0));
    if (height < least) best = step;
    least = std::min(least, height);
  }
  return root(1, place(std::max(best - 1, 0)), place(std::min(best + 1, steps)));
}

std::optional<double> LocalFit::bound(int order, double root, double limit, double z) const {
  const auto is_plausible = [&](double u) { return !(std::abs(at(u, order).z()) > z); };
  constexpr int steps = 8;
  for (int step = 1; step <= steps; ++step) {
    const double u = root + (limit - root) * step / steps;
    if (!is_plausible(u)) return turning_point(u - (limit - root) / steps, u, is_plausible);
  }
  return std::nullopt;
}

// Two lines are one line plus a multiple of |u - vertex|, which is fitted to what the one line leaves.
std::optional<LocalFit::Window> LocalFit::kink(double z) const {
  constexpr int places = 96;
  constexpr double allowance = 9.5;  // The 95% point of χ² with four degrees of freedom.
  const double step = (window_.high - window_.low) / places;
  std::array<double, places> chi2{};
  for (int i = 0; i < places; ++i) {
    const double vertex = window_.low + (i + 0.5) * step;
    double left_over = 0;
    double overlap = 0;
    double norm = 0;
    std::array<double, 2> in_line{};
    for (const Term& term : terms_) {
      const double residual = term.y - coefficients_[0] - coefficients_[1] * term.basis[1];
      const double bend = std::abs(term.u - vertex);
      left_over += term.weight * residual * residual;
      overlap += term.weight * residual * bend;
      norm += term.weight * bend * bend;
      for (const int k : {0, 1}) in_line[k] += term.weight * bend * term.basis[k];
    }
    for (const int k : {0, 1}) norm -= in_line[k] * in_line[k] / norms_[k];
    chi2[i] = left_over - (overlap > 0 && norm > 0 ? overlap * overlap / norm : 0);
  }
  const double least = std::ranges::min(chi2);
  if (!(least < chi2_ + allowance)) return std::nullopt;
  Window plausible{.low = infinity, .high = -infinity};
  for (int i = 0; i < places; ++i) {
    if (chi2[i] > least + z * z) continue;
    plausible.low = std::min(plausible.low, window_.low + i * step);
    plausible.high = window_.low + (i + 1) * step;
  }
  return plausible;
}

}  // namespace etasweep::strategy
