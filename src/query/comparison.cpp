#include "query/comparison.hpp"

#include <algorithm>
#include <map>

#include "query/extrapolation.hpp"
#include "query/selection.hpp"
#include "query/series.hpp"

namespace etasweep::query {
namespace {

std::size_t find_column(const std::vector<Column>& columns, std::string_view name) {
  std::size_t index = 0;
  while (index < columns.size() && columns[index].name != name) ++index;
  return index;
}

/// What rounding and the tolerances of the theory leave unresolved.
double resolution(double theory) { return 1e-12 + 1e-9 * std::abs(theory); }

/// Whether a mean and its standard error are those of runs that each gave 0 or 1.
bool is_proportion(double mean, double sem, double runs) {
  return mean >= 0 && mean <= 1 && std::abs(sem * sem * (runs - 1) - mean * (1 - mean)) < 1e-9;
}

/// The signed root of the binomial deviance, which unlike (mean - p)/sem holds when every run gives the same.
double proportion_z(double mean, double probability, double runs) {
  const auto term = [](double seen, double expected) {
    return seen > 0 ? seen * std::log(seen / expected) : 0;
  };
  const double deviance = 2 * runs * (term(mean, probability) + term(1 - mean, 1 - probability));
  return std::copysign(std::sqrt(std::max(deviance, 0.0)), mean - probability);
}

void keep_if_among_worst(std::vector<Score>& worst, const Score& score, std::size_t most) {
  const auto worse = [](const Score& a, const Score& b) { return std::abs(a.z) > std::abs(b.z); };
  if (worst.size() == most && (most == 0 || !worse(score, worst.back()))) return;
  worst.insert(std::upper_bound(worst.begin(), worst.end(), score, worse), score);
  if (worst.size() > most) worst.pop_back();
}

/// The parameter that is NaN for a random start; empty if a `network` gives the start, which makes it NaN
/// too.
std::string start_left_to_params(Fields& fields) {
  const std::string start = parameter_meaning(fields, Role::start);
  const h5::Group& study = fields.study().group();
  return !start.empty() && study.has_group("network") && study.group("network").has(start) ? "" : start;
}

/// Scores the rows of one pairing, which come in the archive's order.
class Scorer {
 public:
  Scorer(const Pairing& pairing, Fields& fields, const std::vector<Column>& coordinates, std::size_t worst,
         const std::function<void(const Score&)>& visit)
      : summary_{.pairing = pairing},
        series_(fields, parameter_meaning(fields, Role::size)),
        size_column_(find_column(coordinates, parameter_meaning(fields, Role::size))),
        scaling_column_(find_column(coordinates, parameter_meaning(fields, Role::time_scale))),
        start_column_(find_column(coordinates, start_left_to_params(fields))),
        worst_(worst),
        visit_(visit) {
    summary_.extrapolates = pairing.finite_size != "included" && size_column_ < coordinates.size();
  }

  /// `score` lacks only its z. `count` of the point's `runs` are in its mean, and not censored.
  void add(Score score, double count, double runs) {
    if (!std::isfinite(score.mean) || !std::isfinite(score.error) || !std::isfinite(score.theory)) {
      ++summary_.undefined;
      return;
    }
    if (count < runs) {
      ++summary_.partial;
      return;
    }
    const double floor = resolution(score.theory);
    const double difference = score.mean - score.theory;
    if (!summary_.extrapolates && score.theory > 0 && score.theory < 1 &&
        is_proportion(score.mean, score.error, count)) {
      score.z = proportion_z(score.mean, score.theory, count);
      count = infinity;  // No estimated error enters.
    } else if (score.error < floor && std::abs(difference) > 5 * floor) {
      ++summary_.no_spread;
      return;
    } else {
      score.z = difference / std::max(score.error, floor);
    }
    summary_.values.add(score.z, count);
    keep_if_among_worst(summary_.worst_values, score, worst_);
    if (visit_) visit_(score);
    if (summary_.extrapolates) {
      add_to_series(score, count);
    } else {
      summary_.unextrapolated.add(score.z, count);
    }
  }

  Summary finish() {
    close_series();
    return std::move(summary_);
  }

 private:
  /// The values that differ in N alone, as differences from their theory, since that may depend on N too.
  struct Series {
    std::vector<Sample> samples;
    double theory = 0;  ///< At the largest N.
    double fewest_runs = infinity;
  };

  // Points are sorted by parameter, so without ties all open series are whole once a parameter before N
  // changes.
  void add_to_series(const Score& score, double runs) {
    std::vector<double> key = series_.key(score.where);
    if (!open_.empty() && !series_.has_ties() &&
        !std::equal(key.data(), &key[size_column_], open_.begin()->first.data(), same_value)) {
      close_series();
    }
    Series& series = open_[std::move(key)];
    series.samples.push_back({.size = score.where[size_column_],
                              .value = score.mean - score.theory,
                              .error = std::max(score.error, resolution(score.theory))});
    series.theory = score.theory;
    series.fewest_runs = std::min(series.fewest_runs, runs);
  }

  void close_series() {
    for (const auto& [where, series] : open_) {
      if (series.samples.size() == 1) {
        summary_.unextrapolated.add(series.samples[0].value / series.samples[0].error, series.fewest_runs);
        continue;
      }
      const double scaling = scaling_column_ < where.size() ? where[scaling_column_] : 1;
      const bool random_start = start_column_ < where.size() && std::isnan(where[start_column_]);
      const Powers powers = powers_of(summary_.pairing.finite_size, scaling, random_start);
      const Limit limit = extrapolate(series.samples, powers);
      const Score score{.where = series_.shown(where),
                        .mean = series.theory + limit.value,
                        .error = limit.error,
                        .theory = series.theory,
                        .z = limit.value / limit.error,
                        .power = powers.leading,
                        .sizes = static_cast<double>(series.samples.size())};
      summary_.limits.add(score.z, series.fewest_runs);
      keep_if_among_worst(summary_.worst_limits, score, worst_);
      if (visit_) visit_(score);
    }
    open_.clear();
  }

  Summary summary_;
  SeriesAlong series_;
  std::size_t size_column_;
  std::size_t scaling_column_;
  std::size_t start_column_;
  std::size_t worst_;
  const std::function<void(const Score&)>& visit_;
  std::map<std::vector<double>, Series, RowOrder> open_;
};

}  // namespace

// Student's t with n degrees of freedom is as unlikely as the normal deviate
// (8n + 1)/(8n + 3)·sqrt(n·ln(1 + t²/n)), to a few per cent (Wallace's approximation).
void Tally::add(double z, double runs) {
  ++count;
  beyond_3 += std::abs(z) > 3;
  sum += z;
  sum_of_squares += z * z;
  largest = std::fmax(largest, std::abs(z));
  const double n = std::min(runs - 1, 1e12);
  const double deviate = (8 * n + 1) / (8 * n + 3) * std::sqrt(n * std::log1p(z * z / n));
  least_p = std::min(least_p, std::erfc(deviate / std::sqrt(2.0)));
}

Verdict Summary::verdict() const {
  if (values.count == 0) return Verdict::nothing_to_compare;
  if (values.is_plausible()) return Verdict::agrees;
  if (!extrapolates || (limits.count > 0 && !limits.is_plausible())) return Verdict::differs;
  const bool rest_agrees = unextrapolated.count == 0 || unextrapolated.is_plausible();
  return rest_agrees ? Verdict::agrees_in_the_limit : Verdict::differs_at_this_size;
}

Comparison::Comparison(Fields& fields, std::vector<std::string> where)
    : fields_(fields), where_(std::move(where)), size_(parameter_meaning(fields, Role::size)) {
  const StudyReader& study = fields.study();
  for (const std::string& name : study.parameters()) coordinates_.push_back(fields[name].column());
  for (const std::string& name : study.columns()) {
    const Field& mean = fields[name];
    const std::string quantity = mean.attribute("quantity");
    if (mean.attribute("statistic") != "mean" || !fields.has(quantity + "_theory")) continue;
    pairings_.push_back({quantity, quantity + "_theory", mean.attribute("finite_size")});
    // X_finite is a second theory of X, at the point's own N.
    if (fields.has(quantity + "_finite")) pairings_.push_back({quantity, quantity + "_finite", "included"});
    for (const std::string& axis : mean.axes()) {
      if (axis != "point" && find_column(coordinates_, axis) == coordinates_.size()) {
        coordinates_.push_back(fields[axis].column());
      }
    }
  }
}

Summary Comparison::compare(const Pairing& pairing, std::size_t worst,
                            const std::function<void(const Score&)>& visit) {
  const std::string& name = pairing.quantity;
  Query query{.where = where_,
              .columns = {name + "_mean", name + "_sem", pairing.theory, name + "_count", "runs"}};
  query.where.emplace_back("runs>0");
  const std::string censored = fields_[name + "_mean"].attribute("censored_by");
  if (!censored.empty()) query.columns.push_back(censored);
  const std::size_t first_coordinate = query.columns.size();

  std::vector<std::string> own = fields_.study().parameters();
  const std::vector<std::string>& axes = fields_[name + "_mean"].axes();
  own.insert(own.end(), axes.begin() + 1, axes.end());
  std::vector<std::size_t> places;
  for (const std::string& coordinate : own) {
    query.columns.push_back(coordinate);
    places.push_back(find_column(coordinates_, coordinate));
  }

  Scorer scorer(pairing, fields_, coordinates_, worst, visit);
  Selection selection(fields_, query);
  selection.table().for_each_row([&](Row row) {
    std::vector<double> where(coordinates_.size(), not_a_number);
    for (std::size_t i = 0; i < places.size(); ++i) where[places[i]] = row[first_coordinate + i];
    const double whole_runs = censored.empty() ? row[3] : row[3] * (1 - row[5]);
    scorer.add({.where = std::move(where), .mean = row[0], .error = row[1], .theory = row[2]}, whole_runs,
               row[4]);
    return true;
  });
  return scorer.finish();
}

}  // namespace etasweep::query
