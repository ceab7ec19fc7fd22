#include "store/evidence.hpp"

#include "strategy/adaptation.hpp"

namespace etasweep {

Watch::Watch(const Study& study, const Recipe& recipe) : header_(study.header) {
  header_.times = recipe.times;
  const std::vector<const Quantity*> quantities = header_.quantities();
  const auto item = [&](const std::string& name, bool last_alone) {
    const std::vector<double>& times = study.header.times;
    const Quantity& quantity = **std::ranges::find(quantities, name, &Quantity::name);
    Item made{.quantity = name, .is_fraction = quantity.ensemble == Ensemble::fraction};
    if (quantity.over_time) made.times.assign(last_alone ? times.end() - 1 : times.begin(), times.end());
    return made;
  };
  const Adaptation& adaptation = *study.adaptation;
  for (const Adaptation::Precision& wanted : adaptation.precision)
    items_.push_back(item(wanted.quantity, false));
  if (adaptation.quantity.empty()) return;
  (adaptation.by_theory ? theory_ : items_.emplace_back()) = item(adaptation.quantity, true);
  if (!adaptation.divergence.empty()) items_.push_back(item(adaptation.divergence, true));
}

std::vector<std::size_t> Watch::sizes(const Point& point) const {
  const Layout layout = header_.run_layout(point);
  std::vector<std::size_t> sizes;
  for (const Item& item : items_) {
    const Slot& slot = layout[item.quantity];
    sizes.push_back(std::max<std::size_t>(item.times.size(), 1) * slot.rows * slot.columns);
  }
  return sizes;
}

Block Watch::cells_of(const Point& point, const Block& block) const {
  const Layout layout = header_.run_layout(point);
  if (block.count.size() != layout.size() || block.mean.size() != layout.size() ||
      block.squares.size() != layout.size()) {
    throw IoError("a journal record of study '" + header_.name + "' has the wrong size");
  }
  Block watched{.begin = block.begin, .end = block.end};
  for (const Item& item : items_) {
    const Slot& slot = layout[item.quantity];
    for_each_cell(item, slot, header_.times, [&](std::size_t time, std::size_t row, std::size_t column) {
      const std::size_t cell = slot.index(time, row, column);
      watched.count.push_back(block.count[cell]);
      watched.mean.push_back(block.mean[cell]);
      watched.squares.push_back(block.squares[cell]);
    });
  }
  return watched;
}

double Watch::theory_of(const Point& point, const std::vector<double>& theory) const {
  if (theory_.quantity.empty()) return not_a_number;
  const Layout layout = header_.theory_layout(point);
  const Slot& slot = layout[theory_.quantity];
  double value = not_a_number;
  for_each_cell(theory_, slot, header_.times,
                [&](std::size_t time, std::size_t, std::size_t) { value = theory.at(slot.index(time)); });
  return value;
}

}  // namespace etasweep
