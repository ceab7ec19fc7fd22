#include "models/mlp/engine/examples.hpp"

#include <algorithm>

namespace etasweep::mlp {
namespace {

// Examples are drawn this many at a time. It divides the rows of every pass, so that networks of any size
// can be paired on the same examples.
constexpr std::size_t rows_in_a_draw = 16;

}  // namespace

Examples part_of(const Examples& examples, std::size_t first, std::size_t most) {
  const std::size_t count = std::min(most, examples.labels.size() - first);
  return {examples.inputs.row_range(first, count), examples.labels.subspan(first, count)};
}

ExampleSets::ExampleSets(const RunSetup& setup, std::uint32_t run)
    : setup_(setup), test_noise_(setup.key, run, Purpose::test_noise) {
  if (!setup.population) return;
  training_supply_.emplace(*setup.population, setup.key, run, setup.teacher);
  test_supply_.emplace(*setup.population, setup.key, run, setup.teacher, Purpose::test_inputs);
  training_.inputs = test_.inputs = PaddedMatrix(0, setup.population->size);
}

bool ExampleSets::fill(HeldExamples& set, double count, training::GaussianExamples& supply,
                       Budget& budget) const {
  const auto rows = static_cast<std::size_t>(count);
  if (set.labels.size() < rows) set.inputs.reserve_rows(rows);
  while (set.labels.size() < rows) {
    if (budget.spent()) return false;
    const std::size_t done = set.labels.size(), more = std::min(rows_in_a_draw, rows - done);
    set.inputs.resize_rows(done + more);
    set.labels.resize(done + more);
    supply.draw(set.inputs.view().row_range(done, more), &set.labels[done]);
    budget.spend(static_cast<double>(more) * setup_.work.draw);
  }
  return true;
}

bool ExampleSets::advance(Budget& budget) {
  if (!training_supply_ || !test_supply_) return true;
  const bool is_fresh = setup_.source == Source::fresh;
  if (!fill(training_, is_fresh ? 0 : setup_.batches.examples, *training_supply_, budget)) return false;
  if (!fill(test_, setup_.test_examples, *test_supply_, budget)) return false;
  if (is_fresh && noisy_labels_.empty()) {
    noisy_labels_ = test_.labels;
    if (setup_.classes) training::add_noise(setup_.request.point["noise"], test_noise_, noisy_labels_);
  }
  return true;
}

Examples ExampleSets::training() const {
  if (setup_.data) return setup_.data->examples;
  return setup_.source == Source::fresh ? Examples{test_.inputs.view(), noisy_labels_} : training_.view();
}

Examples ExampleSets::test() const { return setup_.test ? setup_.test->examples : test_.view(); }

void ExampleSets::transfer(Transfer& io) {
  if (training_supply_ && test_supply_) io(*training_supply_, *test_supply_, training_, test_, noisy_labels_);
}

BatchStream::BatchStream(const RunSetup& setup, const ExampleSets& sets, std::uint32_t run)
    : setup_(setup), sets_(sets) {
  if (setup.batches.are_full()) return;
  if (setup.source != Source::fresh) {
    sampler_.emplace(setup.batches, setup.key, run);
  } else if (setup.population) {
    fresh_.emplace(*setup.population, setup.key, run, setup.teacher);
  }
  const std::size_t rows = std::min(setup.pass_rows, static_cast<std::size_t>(setup.batches.size));
  part_ = {PaddedMatrix(rows, static_cast<std::size_t>(setup.N)), Vector(rows)};
}

std::size_t BatchStream::next() {
  if (!sampler_) return static_cast<std::size_t>(setup_.batches.size);
  const std::span<const std::uint32_t> picks = sampler_->next();
  picks_.assign(picks.begin(), picks.end());
  return picks_.size();
}

Examples BatchStream::part(std::size_t first, std::size_t count) {
  if (fresh_) {
    for (std::size_t i = 0; i < count; i += rows_in_a_draw)
      fresh_->draw(part_.inputs.view().row_range(i, std::min(rows_in_a_draw, count - i)), &part_.labels[i]);
    return part_of(part_.view(), 0, count);
  }
  const Examples all = sets_.training();
  if (!sampler_) return part_of(all, first, count);
  for (std::size_t i = 0; i < count; ++i) {
    std::ranges::copy(all.inputs[picks_[first + i]], part_.inputs[i].begin());
    part_.labels[i] = all.labels[picks_[first + i]];
  }
  return part_of(part_.view(), 0, count);
}

void BatchStream::transfer(Transfer& io) {
  if (fresh_) io(*fresh_);
  if (sampler_) io(*sampler_, picks_);
}

}  // namespace etasweep::mlp
