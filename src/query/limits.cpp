#include "query/limits.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "query/selection.hpp"

namespace etasweep::query {
namespace {

std::size_t index_of(const std::vector<std::string>& names, const std::string& name) {
  return static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
}

// The mean, its error, its count, the runs, and perhaps the censored fraction.
std::optional<Sample> sample_of_mean(Row cells) {
  if (cells[2] < cells[3] || (cells.size() > 4 && cells[4] > 0)) return std::nullopt;
  return Sample{.value = cells[0], .error = cells[1]};
}

// The value, and the ends of its 95% interval.
std::optional<Sample> sample_of_search(Row cells) {
  return Sample{.value = cells[0], .error = (cells[2] - cells[1]) / (2 * 1.96)};
}

}  // namespace

Limits::Limits(const StudyReader& study, LimitQuery query)
    : query_(std::move(query)),
      study_(study),
      fields_(study.group().has_group("found") ? study.found() : study),
      is_search_(study.group().has_group("found")),
      size_(parameter_meaning(study_, Role::size)),
      coordinates_(fields_.study().parameters()) {
  if (query_.over.empty()) query_.over = size_;
  if (index_of(coordinates_, query_.over) == coordinates_.size() || fields_[query_.over].is_text()) {
    throw InputError(fmt::format("{}; give --over one of the numbers among {}",
                                 query_.over.empty()
                                     ? "study '" + study.name() + "' has no parameter that is its size"
                                     : "cannot extrapolate over '" + query_.over + "'",
                                 join(coordinates_, ", ")));
  }
  if (!fields_.study().time_name().empty()) coordinates_.push_back(study.time_name());
  const std::vector<double> shown =
      SeriesAlong(fields_, query_.over).shown(std::vector<double>(coordinates_.size()));
  for (std::size_t i = 0; i < coordinates_.size(); ++i) {
    if (coordinates_[i] == query_.over || std::isnan(shown[i])) continue;
    shown_.push_back(i);
    columns_.push_back(fields_[coordinates_[i]].column());
  }
  static const std::vector<std::string> qualities = {"good", "poor", "unsettled", "untested"};
  columns_.push_back({.name = "quantity", .is_result = true, .labels = &quantities_});
  for (const char* name : {"limit", "limit_sem", "exponent", "chi2", "dof"}) columns_.push_back({name, true});
  columns_.push_back({.name = "fit", .is_result = true, .labels = &qualities});
  if (query_.each_size) {
    for (const char* name : {"slope", "next_exponent", "next_slope"}) columns_.push_back({name, true});
    columns_.insert(columns_.end(), {{query_.over}, {"value", true}, {"value_sem", true}});
  }

  const std::vector<Subject> subjects = is_search_ ? std::vector{found_value()} : means();
  for (const Subject& subject : subjects) quantities_.push_back(subject.quantity);
  for (const std::string& name : query_.quantities) {
    if (index_of(quantities_, name) == quantities_.size())
      throw InputError(
          fmt::format("cannot extrapolate '{}'; the quantities are {}", name, join(quantities_, ", ")));
  }
  for (const Subject& subject : subjects) {
    const bool is_named = index_of(query_.quantities, subject.quantity) < query_.quantities.size();
    if (is_named || (query_.quantities.empty() && subject.law != "included")) fit_all(subject);
  }
  if (rows_.empty()) {
    throw InputError(fmt::format("study '{}' has no {} at two or more values of {}, with all else the same",
                                 study.name(), is_search_ ? "finished search" : "whole mean of runs",
                                 query_.over));
  }
}

std::vector<Limits::Subject> Limits::means() {
  std::vector<Subject> subjects;
  for (const std::string& name : study_.study().columns()) {
    const Field& mean = study_[name];
    const std::string& last_axis = mean.axes().back();
    if (mean.attribute("statistic") != "mean" ||
        (last_axis != "point" && last_axis != study_.study().time_name()))
      continue;
    const std::string quantity = mean.attribute("quantity");
    subjects.push_back({.quantity = quantity,
                        .law = query_.over == size_ ? mean.attribute("finite_size") : "unknown",
                        .columns = {name, quantity + "_sem", quantity + "_count", "runs"},
                        .sample = sample_of_mean});
    if (!mean.attribute("censored_by").empty())
      subjects.back().columns.push_back(mean.attribute("censored_by"));
  }
  return subjects;
}

// A boundary or an optimum moves with the size as the study's means do, if those agree on how.
Limits::Subject Limits::found_value() {
  const std::string over = study_.study().attribute("over");
  Subject subject{
      .quantity = over, .columns = {over, over + "_low", over + "_high"}, .sample = sample_of_search};
  for (const Subject& mean : means()) {
    if (mean.law != "included")
      subject.law = subject.law.empty() || subject.law == mean.law ? mean.law : "unknown";
  }
  return subject;
}

void Limits::fit_all(const Subject& subject) {
  Query asked{.where = query_.where, .columns = coordinates_};
  asked.columns.insert(asked.columns.end(), subject.columns.begin(), subject.columns.end());
  asked.where.emplace_back(is_search_ ? "outcome=found,budget" : "runs>0");
  const SeriesAlong along(fields_, query_.over);
  const std::size_t size_column = index_of(coordinates_, query_.over);
  const bool is_timeless = !is_search_ && fields_[subject.columns[0]].axes().size() < 2;
  std::map<std::vector<double>, std::vector<Sample>, RowOrder> series;
  Selection selection(fields_, asked);
  selection.table().for_each_row([&](Row row) {
    std::vector<double> key(row.begin(), row.begin() + static_cast<std::ptrdiff_t>(coordinates_.size()));
    std::optional<Sample> sample = subject.sample(row.subspan(key.size()));
    const double size = key[size_column];
    if (!sample || !std::isfinite(sample->value + sample->error + size) || size <= 0) {
      ++left_out_;
      return true;
    }
    if (is_timeless && key.size() > fields_.study().parameters().size()) key.back() = not_a_number;
    std::vector<Sample>& samples = series[along.key(std::move(key))];
    sample->size = size;
    if (std::ranges::find(samples, size, &Sample::size) == samples.end()) samples.push_back(*sample);
    return true;
  });
  for (auto& [key, samples] : series) {
    if (samples.size() > 1) fit(subject, key, std::move(samples));
  }
}

void Limits::fit(const Subject& subject, const std::vector<double>& key, std::vector<Sample> samples) {
  // Runs that all agree are no more exact than those beside them that do not.
  double least_error = infinity;
  for (const Sample& sample : samples)
    least_error = sample.error > 0 ? std::min(least_error, sample.error) : least_error;
  for (Sample& sample : samples)
    sample.error = std::max(
        {sample.error, std::isinf(least_error) ? 1e-100 : least_error, 1e-13 * std::abs(sample.value)});

  const auto value_of = [&](Role role, double otherwise) {
    const std::size_t index = index_of(coordinates_, parameter_meaning(study_, role));
    return index < key.size() ? key[index] : otherwise;
  };
  const bool has_law = !subject.law.empty() && subject.law != "unknown" && subject.law != "included";
  SizeFit fit;
  if (query_.exponent && !std::isnan(*query_.exponent)) {
    fit = fit_power(samples, *query_.exponent);
  } else if (query_.exponent || !has_law) {
    fit = fit_any_power(samples);
  } else if (subject.law == "time_scale") {
    const h5::Group& group = study_.study().group();
    const std::string start = parameter_meaning(study_, Role::start);
    const bool is_given = group.has_group("network") && !start.empty() && group.group("network").has(start);
    const bool is_random = !is_given && std::isnan(value_of(Role::start, 0));
    fit = fit_powers(samples, powers_of(subject.law, value_of(Role::time_scale, 1), is_random));
  } else {
    fit = fit_powers(samples, powers_of(subject.law, 1));
  }

  Quality quality = fit.freedom == 0 ? Quality::untested : Quality::good;
  if (fit.exponent_is_unsettled) quality = Quality::unsettled;
  if (fit.is_poor()) quality = Quality::poor;
  ++counts_[quality];
  std::vector<double> row;
  row.reserve(columns_.size());
  for (const std::size_t i : shown_) row.push_back(key[i]);
  row.insert(row.end(),
             {static_cast<double>(index_of(quantities_, subject.quantity)), fit.limit, fit.error,
              fit.exponent, fit.chi2, static_cast<double>(fit.freedom), static_cast<double>(quality)});
  if (!query_.each_size) return rows_.push_back(std::move(row));
  for (const Sample& sample : samples) {
    std::vector<double>& full = rows_.emplace_back(row);
    full.insert(full.end(),
                {fit.slope, fit.next_exponent, fit.next_slope, sample.size, sample.value, sample.error});
  }
}

std::vector<std::string> Limits::notes() const {
  std::size_t fits = 0;
  for (const auto& [quality, count] : counts_) fits += count;
  std::vector<std::string> notes;
  const auto note = [&](Quality quality, const std::string& text) {
    if (counts_.contains(quality))
      notes.push_back(fmt::format("in {} of {}, {}", counts_.at(quality), counted(fits, "fit"), text));
  };
  note(Quality::poor,
       "the fit is poor, and limit_sem too small: leave out the least sizes with --where, or try another "
       "--exponent, or --exponent free");
  note(Quality::unsettled,
       "the values do not settle the exponent, so limit_sem is wide: add sizes, or give --exponent");
  note(Quality::untested, "there are too few sizes to test the law");
  if (left_out_ > 0)
    notes.push_back(counted(left_out_, "value") +
                    " left out, for not being finite or for diverged or censored runs");
  return notes;
}

}  // namespace etasweep::query
