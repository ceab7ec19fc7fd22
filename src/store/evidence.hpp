// The few cells of a point's results that a strategy decides on.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "store/records.hpp"
#include "strategy/finding.hpp"

namespace etasweep {

/// Says which cells those are: each quantity of `precision` at the job's times, then the column that is
/// searched or refined and the fraction of diverged runs, at the last of them.
class Watch {
 public:
  struct Item {
    std::string quantity;
    std::vector<double> times;  ///< Empty if the quantity has none.
    bool is_fraction = false;
  };

  Watch(const Study& study, const Recipe& recipe);

  const std::vector<Item>& items() const { return items_; }

  /// Its quantity is empty unless the column is a theory.
  const Item& theory_item() const { return theory_; }

  /// With the recipe's times.
  const StudyHeader& header() const { return header_; }

  /// The number of cells of each item.
  std::vector<std::size_t> sizes(const Point& point) const;

  /// From the records that workers write.
  Block cells_of(const Point& point, const Block& block) const;
  double theory_of(const Point& point, const std::vector<double>& theory) const;

  /// Calls visit(time, row, column) for each of an item's cells, with the time as an index into `times`.
  template <class Visit>
  static void for_each_cell(const Item& item, const Slot& slot, const std::vector<double>& times,
                            Visit visit) {
    for (std::size_t i = 0; i < std::max<std::size_t>(item.times.size(), 1); ++i) {
      const std::size_t time =
          item.times.empty() ? 0 : std::ranges::lower_bound(times, item.times[i]) - times.begin();
      for (std::size_t row = 0; row < slot.rows; ++row) {
        for (std::size_t column = 0; column < slot.columns; ++column) visit(time, row, column);
      }
    }
  }

 private:
  StudyHeader header_;
  std::vector<Item> items_;
  Item theory_;
};

/// What there is of one point.
struct Evidence {
  std::vector<Block> blocks;  ///< Of the watched cells. They may overlap, or lie beyond the runs wanted.
  double theory = not_a_number;
  std::uint32_t runs_wanted = 0;
  Engine engine = Engine::none;
  bool has_theory = false;
  bool can_grow = true;  ///< False if more runs would mean starting again, as after a new revision.
};

/// All that the strategies of a study start from. Points go by `key_of`.
struct Groundwork {
  Study study;
  std::vector<std::pair<Hash128, Evidence>> evidence;
  std::vector<std::pair<Hash128, Finding>> findings;
  std::vector<std::uint32_t> sample;  ///< The only units to work on; empty for all.
};

inline Hash128 key_of(const Point& point) { return hash128(point.lasting_identity()); }

}  // namespace etasweep
