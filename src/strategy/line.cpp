#include "strategy/line.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/rounding.hpp"

namespace etasweep::strategy {
namespace {

constexpr int most_digits = 12;

double roundest_near(double value, double slack) {
  if (std::abs(value) <= slack) return 0;
  const double digits = std::floor(std::log10(std::abs(value))) - std::floor(std::log10(2 * slack)) + 1;
  return to_digits(value, static_cast<int>(std::clamp<double>(digits, 1, most_digits)));
}

void pool(Reading& into, const Reading& more) {
  into.runs = static_cast<std::uint32_t>(std::min(4e9, static_cast<double>(into.runs) + more.runs));
  if (std::isnan(more.mean)) return;
  const double count = into.count + more.count;
  if (std::isfinite(into.mean) && std::isfinite(more.mean)) {
    const double difference = more.mean - into.mean;
    into.squares += more.squares + difference * difference * into.count * more.count / count;
    into.mean += difference * more.count / count;
  } else if (!std::isinf(into.mean)) {
    into.mean = more.mean;
    into.squares = more.squares;
  }
  into.count = count;
}

double own_variance(const Site& site) { return site.count > 1 ? site.squares / (site.count - 1) : 0; }

}  // namespace

double round_runs(double runs) {
  return std::max<double>(first_probe_runs, std::ldexp(1, std::ilogb(std::max(runs, 1.0))));
}

double Line::value_at(double u) const {
  if (u == 0 || u == 1) return u == 0 ? goal_.from : goal_.to;
  return goal_.logarithmic ? goal_.from * std::exp(u * std::log(goal_.to / goal_.from))
                           : goal_.from + u * (goal_.to - goal_.from);
}

double Line::coordinate_of(double value) const {
  return goal_.logarithmic ? std::log(value / goal_.from) / std::log(goal_.to / goal_.from)
                           : (value - goal_.from) / (goal_.to - goal_.from);
}

bool Line::is_exact() const {
  return goal_.most_runs == 0 || (goal_.most_runs == 1 && (goal_.whole || goal_.shared_noise));
}

bool Line::can_grow(const Site& site) const {
  return !is_exact() && !goal_.whole && (!goal_.shared_noise || site.runs < goal_.most_runs);
}

bool Line::is_narrow(double low, double high) const {
  const double half_width = (value_at(high) - value_at(low)) / 2;
  const double nearer_to_0 = std::min(std::abs(value_at(low)), std::abs(value_at(high)));
  return half_width <= goal_.tolerance.at(nearer_to_0) || high - low < 1e-12;
}

Result Line::result(double u, double low, double high, Outcome outcome, Remark remark) const {
  const auto value = [&](double at) { return to_digits(value_at(at), most_digits); };
  return {.value = value(u), .low = value(low), .high = value(high), .outcome = outcome, .remark = remark};
}

void Line::ask(double u, double scale, double runs) {
  double value = value_at(std::clamp(u, 0.0, 1.0));
  if (u > 0 && u < 1) {
    const double slack = std::max(std::abs(value_at(u + scale / 50) - value), 1e-300);
    value = goal_.whole ? std::round(value) : roundest_near(value, slack);
  }
  ask_at(std::clamp(value, goal_.from, goal_.to), runs);
}

void Line::redouble(const Site& site) {
  ask_at(std::next(places_.begin(), &site - sites_.data())->first, site.runs);
}

void Line::ask_at(double value, double runs) {
  Place& place = places_.try_emplace(value, Place{.scanned = sites_.empty()}).first->second;
  const double most = goal_.most_runs;
  if (is_exact() || goal_.whole) {
    runs = place.points == 0 ? std::max(most, 1.0) : 0;
  } else if (goal_.shared_noise) {
    // Another point would repeat the runs that there are, so it has to take their place.
    runs = place.reading.runs < most ? std::min(most, std::max(runs, 2.0 * place.reading.runs)) : 0;
  }
  const double size = value == 0 ? goal_.to - goal_.from : std::abs(value);
  const double step = (coordinate_of(value) < 0.5 ? 1e-10 : -1e-10) * size;
  while (runs > 0) {
    asked_.push_back({place.points == 0 ? value : to_digits(value + step * place.points, most_digits),
                      static_cast<std::uint32_t>(std::min(runs, most))});
    asked_places_.push_back(value);
    ++place.points;
    runs -= std::max(most, 1.0);
  }
}

void Line::take(std::span<const Reading> readings) {
  require(readings.size() == asked_.size(), "a search gets a reading for each probe");
  for (std::size_t i = 0; i < readings.size(); ++i) {
    Reading& known = places_.at(asked_places_[i]).reading;
    if (goal_.shared_noise || is_exact()) known = {};
    pool(known, readings[i]);
    runs_used_ += readings[i].runs;
  }
  asked_.clear();
  asked_places_.clear();
  make_sites();
}

void Line::make_sites() {
  sites_.clear();
  binary_ = !is_exact();
  for (const auto& [value, place] : places_) {
    Site& site = sites_.emplace_back(Site{place.reading, coordinate_of(value), place.scanned});
    if (std::isfinite(site.mean) && !std::isfinite(site.squares)) site.squares = 1e300;
    binary_ = binary_ && (!std::isfinite(site.mean) || site.is_proportion());
  }
  // A few runs say little of their own variance. The median of the neighbours' is proof against one that is
  // about to diverge.
  constexpr double borrowed_runs = 16;
  std::vector<double> around;
  for (std::size_t i = 0; i < sites_.size() && !is_exact(); ++i) {
    Site& site = sites_[i];
    if (!std::isfinite(site.mean)) continue;
    around.clear();
    for (std::size_t j = i - std::min<std::size_t>(i, 2); j <= i + 2 && j < sites_.size(); ++j) {
      if (std::isfinite(sites_[j].mean)) around.push_back(own_variance(sites_[j]));
    }
    std::sort(around.begin(), around.end());
    const double usual = std::max(around[around.size() / 2], own_variance(site) / 2);
    const double share = (site.mean * site.count + 1) / (site.count + 2);
    site.variance = binary_ ? share * (1 - share)
                            : (site.squares + borrowed_runs * usual) / (site.count - 1 + borrowed_runs);
  }
  if (goal_.aim == Aim::crossing) return;
  for (Site& site : sites_) {
    // This angle has its extrema where the fraction has, and a variance that is known and the same
    // everywhere.
    if (binary_ && std::isfinite(site.mean)) {
      site.mean = std::asin(std::sqrt((site.mean * site.count + 0.375) / (site.count + 0.75)));
      site.variance = site.count / (4 * site.count + 2);
    }
    if (goal_.aim == Aim::maximum) site.mean = std::isfinite(site.mean) ? -site.mean : not_a_number;
  }
}

}  // namespace etasweep::strategy
