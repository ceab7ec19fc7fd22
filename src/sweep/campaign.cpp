#include "sweep/campaign.hpp"

#include <algorithm>

#include "store/journal.hpp"

namespace etasweep {
namespace {

// A search's finding is stored with this probe, which it always has.
std::vector<double> upper_probe(const Study& study, std::size_t unit) {
  const double end = study.adaptation->search_with(0).to;
  return place(study, unit, {&end, 1}).values;
}

}  // namespace

Campaign::Campaign(const Plan& plan, Groundwork groundwork)
    : study_(std::move(groundwork.study)),
      plan_(plan.number),
      prober_(study_, plan, std::move(groundwork.evidence)) {
  const Adaptation& adaptation = *study_.adaptation;
  std::map<std::string, Finding> stored;
  for (const auto& [key, finding] : groundwork.findings) stored[key.hex()] = finding;
  for (std::uint32_t row = 0; row < study_.points.size(); ++row) {
    if (!groundwork.sample.empty() && !std::ranges::binary_search(groundwork.sample, row)) continue;
    if (adaptation.search) {
      Unit& unit = units_.emplace_back(Unit{row, strategy::Search(adaptation.search_with(study_.runs[row]))});
      const auto found = stored.find(key_of(Point(study_.header.schema(), upper_probe(study_, row))).hex());
      if (found != stored.end()) unit.finding = found->second;
    } else if (adaptation.refinement) {
      units_.push_back({row, strategy::Refinement(*adaptation.refinement)});
    } else {
      prober_.ask({study_.points.row(row), study_.engines[row]}, 0, study_.runs[row], std::nullopt);
      continue;
    }
    ask_round(static_cast<std::uint32_t>(units_.size() - 1));
  }
}

void Campaign::ask_round(std::uint32_t index) {
  const Adaptation& adaptation = *study_.adaptation;
  Unit& unit = units_[index];
  const std::uint32_t most_runs = study_.runs[unit.row];
  unit.readings.clear();
  const auto ask = [&](std::span<const double> values, std::uint32_t runs) {
    const Asker asker{index, static_cast<std::uint32_t>(unit.readings.size())};
    unit.readings.emplace_back(strategy::Reading{});
    const Placed point = place(study_, unit.row, values);
    if (point.problem) return;  // It counts as NaN.
    ++unit.unanswered;
    prober_.ask(point, runs, most_runs, asker);
  };
  double ahead = 0;
  if (const auto* search = std::get_if<strategy::Search>(&unit.strategy)) {
    for (const strategy::Probe& probe : search->probes()) ask({&probe.value, 1}, probe.runs);
    ahead = search->work_ahead();
    record(index, {search->result(), search->runs_used()});
  } else {
    const auto& refinement = std::get<strategy::Refinement>(unit.strategy);
    const std::uint32_t runs = adaptation.precision.empty() ? most_runs : 0;
    for (std::size_t i = 0; i < refinement.size(); ++i) {
      std::vector<double> values = refinement.position(i);
      for (std::size_t axis = 0; axis < values.size(); ++axis)
        values[axis] = adaptation.axes[axis](values[axis]);
      ask(values, runs);
    }
    const Remainder& counts = prober_.counts();
    const auto runs_so_far =
        static_cast<double>(counts.runs_reused + counts.runs_missing) + prober_.runs_ahead();
    ahead = refinement.points_ahead() * (1 + runs_so_far / std::fmax(prober_.points_asked(), 1));
  }
  work_ahead_ += ahead - std::exchange(unit.work_ahead, ahead);
  if (unit.unanswered == 0 && !unit.readings.empty()) answered_.push_back(index);
}

void Campaign::end_round(std::uint32_t index) {
  Unit& unit = units_[index];
  if (auto* search = std::get_if<strategy::Search>(&unit.strategy)) {
    std::vector<strategy::Reading> readings;
    for (const std::optional<strategy::Reading>& reading : unit.readings) {
      if (reading) readings.push_back(*reading);
    }
    // Going on without the probe would make the result depend on an accident.
    if (readings.size() < unit.readings.size()) {
      Finding finding{search->result(), search->runs_used()};
      finding.result.outcome = strategy::Outcome::failed;
      work_ahead_ -= std::exchange(unit.work_ahead, 0);
      return record(index, finding);
    }
    search->advance(readings);
  } else {
    std::vector<std::optional<double>> values;
    values.reserve(unit.readings.size());
    for (const std::optional<strategy::Reading>& reading : unit.readings)
      values.push_back(reading ? std::optional(reading->mean) : std::nullopt);
    std::get<strategy::Refinement>(unit.strategy).advance(values);
  }
  ask_round(index);
}

void Campaign::record(std::uint32_t index, Finding finding) {
  news_.try_emplace(index, std::exchange(units_[index].finding, finding));
}

std::vector<Span> Campaign::advance(std::string& frames) {
  do {
    for (const std::uint32_t index : std::exchange(answered_, {})) end_round(index);
    for (const auto& [asker, reading] : prober_.take_answers()) {
      Unit& unit = units_[asker.unit];
      unit.readings[asker.question] = reading;
      if (--unit.unanswered == 0) answered_.push_back(asker.unit);
    }
  } while (!answered_.empty());

  std::string findings;
  for (const auto& [index, before] : std::exchange(news_, {})) {
    const std::optional<Finding>& now = units_[index].finding;
    if (!now || now == before) continue;
    append_record(findings, RecordKind::finding,
                  Outcome<Finding>{plan_, prober_.enlist(upper_probe(study_, units_[index].row)), *now});
  }
  const Extension extension = prober_.take_extension();
  if (!std::exchange(has_begun_, true) || !extension.numbers.empty())
    append_record(frames, RecordKind::extension, extension);
  frames += findings;
  return prober_.take_spans();
}

std::vector<Finding> Campaign::findings() const {
  std::vector<Finding> all;
  for (const Unit& unit : units_) {
    if (unit.finding) all.push_back(*unit.finding);
  }
  return all;
}

double most_work(const Study& study) {
  const Adaptation& adaptation = *study.adaptation;
  double work = 0;
  for (const std::uint32_t runs : study.runs) {
    const double points = adaptation.refinement ? adaptation.refinement->full_size() : 1;
    work += adaptation.search ? strategy::most_work(adaptation.search_with(runs)) : points * (1.0 + runs);
  }
  return work;
}

}  // namespace etasweep
