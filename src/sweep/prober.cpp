#include "sweep/prober.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "strategy/precision.hpp"

namespace etasweep {
namespace {

using Gaps = std::vector<std::pair<std::uint32_t, std::uint32_t>>;

// Lays the blocks as the store will, and calls use(block) for those that count.
template <class Use>
Gaps lay(Evidence& evidence, Use use) {
  std::ranges::sort(evidence.blocks, [](const Block& a, const Block& b) {
    return std::tie(a.begin, b.end) < std::tie(b.begin, a.end);
  });
  Gaps gaps;
  std::uint32_t next = 0;
  for (const Block& block : evidence.blocks) {
    if (block.begin < next || block.end > evidence.runs_wanted) continue;
    if (block.begin > next) gaps.emplace_back(next, block.begin);
    use(block);
    next = block.end;
  }
  if (next < evidence.runs_wanted) gaps.emplace_back(next, evidence.runs_wanted);
  return gaps;
}

Gaps gaps_of(Evidence& evidence) {
  return lay(evidence, [](const Block&) {});
}

bool is_whole(Evidence& evidence) {
  std::uint64_t runs = 0;
  for (const Block& block : evidence.blocks) runs += block.end - block.begin;
  return evidence.has_theory && runs >= evidence.runs_wanted && gaps_of(evidence).empty();
}

}  // namespace

Prober::Prober(const Study& study, const Plan& plan, std::vector<std::pair<Hash128, Evidence>> evidence)
    : study_(study),
      adaptation_(*study.adaptation),
      watch_(study, plan.recipe),
      points_(study.header.schema().size()),
      extension_{.plan = plan.number, .points = points_} {
  for (auto& known : std::exchange(evidence, {})) entries_[known.first].evidence = std::move(known.second);
}

void Prober::ask(const Placed& placed, std::uint32_t runs, std::uint32_t most_runs,
                 std::optional<Asker> asker) {
  const Point point = point_of(placed.values);
  Entry& entry = entries_[key_of(point)];
  if (asker) entry.askers.push_back(*asker);
  if (entry.stage != Stage::unasked) {
    if (entry.stage != Stage::computing) answer(entry, entry.stage);
    return;
  }
  entry.most_runs = most_runs;
  entry.least_runs =
      adaptation_.precision.empty() ? runs : std::max(runs, strategy::doubled_runs(0, most_runs));
  Evidence& evidence = entry.evidence;
  if (evidence.blocks.empty()) evidence.engine = placed.engine;
  lay(evidence, [&](const Block& block) { counts_.runs_reused += block.end - block.begin; });
  ++points_asked_;
  pursue(entry, point);
  counts_.points_reused += entry.stage == Stage::settled ? 1 : 0;
}

// Goes on for as long as what is known suffices, and then either answers or orders work.
void Prober::pursue(Entry& entry, const Point& point) {
  Evidence& evidence = entry.evidence;
  if (evidence.runs_wanted < entry.least_runs || !is_whole(evidence)) {
    order(entry, point, std::max(evidence.runs_wanted, entry.least_runs));
    if (!is_whole(evidence)) return;
  }
  for (double excess = 0; (excess = read(entry, point)) > 1;) {
    const std::uint32_t runs = evidence.runs_wanted;
    if (runs >= entry.most_runs) {
      ++imprecise_;
      break;
    }
    order(entry, point, strategy::doubled_runs(runs, entry.most_runs));
    const double expected = std::exp2(std::ceil(std::log2(runs * excess * excess)));
    const auto ahead = static_cast<float>(
        std::clamp<double>(expected, evidence.runs_wanted, entry.most_runs) - evidence.runs_wanted);
    runs_ahead_ += ahead - static_cast<double>(std::exchange(entry.runs_ahead, ahead));
    if (!is_whole(evidence)) return;
  }
  answer(entry, Stage::settled);
}

void Prober::order(Entry& entry, const Point& point, std::uint32_t runs) {
  Evidence& evidence = entry.evidence;
  if (runs > evidence.runs_wanted && !evidence.can_grow) evidence = {.engine = evidence.engine};
  evidence.runs_wanted = runs;
  entry.stage = Stage::computing;
  const std::uint32_t number = list(entry, point.values());
  bool theory = !evidence.has_theory;
  for (const auto& [begin, end] : gaps_of(evidence)) {
    spans_.push_back({number, begin, end, std::exchange(theory, false)});
    counts_.runs_missing += end - begin;
  }
  if (theory) spans_.push_back({.point = number, .theory = true});
}

std::uint32_t Prober::list(Entry& entry, const std::vector<double>& values) {
  if (!entry.number) {
    entry.number = static_cast<std::uint32_t>(listed_.size());
    listed_.push_back(&entry);
    points_.add(values);
  }
  if (entry.evidence.runs_wanted == 0) entry.evidence.engine = Engine::none;
  extension_.numbers.push_back(*entry.number);
  extension_.points.add(values);
  extension_.runs.push_back(entry.evidence.runs_wanted);
  extension_.engines.push_back(entry.evidence.engine);
  return *entry.number;
}

std::uint32_t Prober::enlist(const std::vector<double>& values) {
  Entry& entry = entries_.at(key_of(point_of(values)));
  return entry.number ? *entry.number : list(entry, values);
}

Extension Prober::take_extension() {
  return std::exchange(extension_, {.plan = extension_.plan, .points = PointTable(points_.width())});
}

// Sets the reading of a whole point, and returns its largest error in units of the precision.
double Prober::read(Entry& entry, const Point& point) const {
  Evidence& evidence = entry.evidence;
  entry.reading = {.mean = evidence.theory, .runs = evidence.runs_wanted};
  if (evidence.runs_wanted == 0) return 0;
  RunTree tree;
  lay(evidence, [&](const Block& block) { tree.add(block); });
  const Block all = tree.fold();

  const std::vector<std::size_t> sizes = watch_.sizes(point);
  std::size_t cell = 0;
  const auto cells_of = [&](std::size_t item) {
    const bool is_fraction = watch_.items()[item].is_fraction;
    std::vector<strategy::Reading> cells;
    for (const std::size_t end = cell + sizes[item]; cell < end; ++cell) {
      const double mean = all.mean_at(cell);
      const double count = all.count[cell];
      // An archive holds no more of a fraction than its mean.
      cells.push_back({mean, is_fraction ? count * mean * (1 - mean) : all.squares[cell], count, all.end});
    }
    return cells;
  };
  double excess = 0;
  std::size_t item = 0;
  for (const Adaptation::Precision& wanted : adaptation_.precision)
    excess = std::max(excess, strategy::excess_error(cells_of(item++), wanted.tolerance));
  if (item < sizes.size()) entry.reading = cells_of(item++).front();
  if (item < sizes.size() && cells_of(item).front().mean > 0) entry.reading.mean = infinity;
  return excess;
}

void Prober::answer(Entry& entry, Stage stage) {
  entry.stage = stage;
  entry.evidence.blocks = std::vector<Block>();
  runs_ahead_ -= std::exchange(entry.runs_ahead, 0);
  for (const Asker& asker : std::exchange(entry.askers, {}))
    answers_.push_back({asker, stage == Stage::settled ? std::optional(entry.reading) : std::nullopt});
}

void Prober::take(RecordKind kind, std::string_view record) {
  Transfer io = Transfer::reading(record);
  std::uint32_t plan = 0;
  std::uint32_t number = 0;
  io(plan, number);
  Entry& entry = *listed_.at(number);
  if (entry.stage != Stage::computing) return;
  if (kind == RecordKind::failure) return answer(entry, Stage::failed);
  const Point point = point_of(points_.row(number));
  if (kind == RecordKind::theory) {
    entry.evidence.theory = watch_.theory_of(point, from_bytes<std::vector<double>>(io.unread()));
    entry.evidence.has_theory = true;
  } else {
    entry.evidence.blocks.push_back(watch_.cells_of(point, from_bytes<Block>(io.unread())));
  }
  if (is_whole(entry.evidence)) pursue(entry, point);
}

}  // namespace etasweep
