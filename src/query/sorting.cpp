#include "query/sorting.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <memory>
#include <numeric>

#include "core/error.hpp"

namespace etasweep::query {
namespace {

/// Rows of one width: the latest in memory, and the earlier ones in a file that has no name.
class RowStore {
 public:
  explicit RowStore(std::size_t width) : width_(width) {}
  RowStore(const RowStore&) = delete;
  RowStore& operator=(const RowStore&) = delete;
  ~RowStore() {
    if (file_ >= 0) ::close(file_);
  }

  void append(Row row) {
    constexpr std::size_t most_cells_in_memory = 1 << 19;
    if (latest_.size() + width_ > most_cells_in_memory) spill();
    latest_.insert(latest_.end(), row.begin(), row.end());
  }

  void read(std::size_t index, std::vector<double>& row) const {
    row.resize(width_);
    const auto bytes = static_cast<ssize_t>(width_ * sizeof(double));
    if (index >= spilled_rows_) {
      std::copy_n(&latest_[(index - spilled_rows_) * width_], width_, row.data());
    } else if (::pread(file_, row.data(), bytes, static_cast<off_t>(index) * bytes) != bytes) {
      throw_system_error("cannot read back the rows being sorted");
    }
  }

 private:
  void spill() {
    const char* chosen = std::getenv("TMPDIR");
    const std::string folder = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
    const std::string action =
        "cannot hold the rows being sorted in " + folder + " (TMPDIR names another folder)";
    if (file_ < 0) {
      std::string path = folder + "/etasweep-sort-XXXXXX";
      file_ = ::mkstemp(path.data());
      if (file_ < 0) throw_system_error(action);
      ::unlink(path.c_str());
    }
    for (auto bytes = std::as_bytes(std::span(latest_)); !bytes.empty();) {
      const ssize_t written = ::write(file_, bytes.data(), bytes.size());
      if (written <= 0) throw_system_error(action);
      bytes = bytes.subspan(written);
    }
    spilled_rows_ += latest_.size() / width_;
    latest_.clear();
  }

  std::size_t width_;
  std::vector<double> latest_;
  std::size_t spilled_rows_ = 0;
  int file_ = -1;
};

struct SortKey {
  std::vector<double> cells;
  const std::vector<std::string>* labels = nullptr;
  bool descending = false;

  bool before(std::size_t first, std::size_t second) const {
    double a = cells[first];
    double b = cells[second];
    if (std::isnan(a) || std::isnan(b)) return !std::isnan(a);
    if (descending) std::swap(a, b);
    if (labels == nullptr) return a < b;
    return (*labels)[static_cast<std::size_t>(a)] < (*labels)[static_cast<std::size_t>(b)];
  }
};

}  // namespace

Table sorted_by_last_columns(const Table& table, const std::vector<bool>& descending) {
  const std::size_t width = table.columns.size() - descending.size();
  std::vector<SortKey> keys;
  for (std::size_t k = 0; k < descending.size(); ++k) {
    keys.push_back({.labels = table.columns[width + k].labels, .descending = descending[k]});
  }
  const auto store = std::make_shared<RowStore>(width);
  table.for_each_row([&](Row row) {
    store->append(row.first(width));
    for (std::size_t k = 0; k < keys.size(); ++k) keys[k].cells.push_back(row[width + k]);
    return true;
  });

  std::vector<std::size_t> order(keys.front().cells.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
    for (const SortKey& key : keys) {
      if (key.before(a, b)) return true;
      if (key.before(b, a)) return false;
    }
    return a < b;
  });

  return {{table.columns.begin(), table.columns.begin() + static_cast<std::ptrdiff_t>(width)},
          [store, order = std::move(order)](const RowVisitor& visit) {
            std::vector<double> row;
            for (const std::size_t index : order) {
              store->read(index, row);
              if (!visit(row)) return;
            }
          }};
}

}  // namespace etasweep::query
