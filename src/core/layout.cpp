#include "core/layout.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/parameter.hpp"

namespace etasweep {

void Layout::add(const Quantity& quantity, std::size_t times, std::size_t rows, std::size_t columns) {
  slots_.push_back(
      {.quantity = &quantity, .offset = size_, .times = times, .rows = rows, .columns = columns});
  size_ += slots_.back().size();
}

const Slot* Layout::find(std::string_view name) const {
  for (const Slot& slot : slots_) {
    if (slot.quantity->name == name) return &slot;
  }
  return nullptr;
}

const Slot& Layout::operator[](std::string_view name) const {
  const Slot* slot = find(name);
  require(slot != nullptr, "a model writes only quantities that it declares");
  return *slot;
}

Values::Values(Layout layout, std::size_t rows)
    : layout_(std::move(layout)), data_(rows * layout_.size(), not_a_number) {}

void Values::note(std::string reason) {
  if (std::ranges::find(notes_, reason) == notes_.end()) notes_.push_back(std::move(reason));
}

std::span<double> Values::of(std::string_view name, std::size_t row) {
  const Slot& slot = layout_[name];
  return this->row(row).subspan(slot.offset, slot.size());
}

}  // namespace etasweep
