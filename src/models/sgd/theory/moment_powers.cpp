// The map of one step, as a matrix, raised to high powers. The variables of the noise part come first and are
// coupled to all others. Each mode of the signal, and the floor, is a block that goes its own way.
#include <utility>

#include "models/sgd/theory/moments.hpp"
#include "models/training/product.hpp"

namespace etasweep::sgd {
namespace {

class PowerOfMap {
 public:
  PowerOfMap(const MomentSystem& system, double rate)
      : noise_block_(system.step.momentum > 0 ? 3 : 1),
        signal_block_(system.step.decay > 0 ? std::tuple_size_v<Moments> : noise_block_),
        coupled_(noise_block_ * system.noise.size()),
        size_(coupled_ + signal_block_ * system.signal.size() + 1),
        off_diagonal_(size_, size_),
        square_(size_, size_),
        less_one_(size_) {
    for (std::size_t k = 0; k < system.signal.size(); ++k)
      add_block(system, system.signal[k], rate, signal_at(k), signal_block_);
    for (std::size_t k = 0; k < system.noise.size(); ++k) {
      add_block(system, system.noise[k], rate, noise_at(k), noise_block_);
      const Moments response = system.change({}, system.noise[k].lambda, rate, system.share);
      for (std::size_t i = 0; i < noise_block_; ++i)
        add_drive(system, response[i], off_diagonal_[noise_at(k) + i]);
    }
    for (std::size_t i = 0; i < size_; ++i) {
      less_one_[i] = std::exchange(off_diagonal_[i][i], 0);
      diagonal_.push_back(1 + less_one_[i]);
    }
  }

  std::size_t noise_at(std::size_t mode) const { return noise_block_ * mode; }
  std::size_t signal_at(std::size_t mode) const { return coupled_ + signal_block_ * mode; }

  PaddedMatrix starts(std::size_t count) const {
    PaddedMatrix states(count, size_);
    for (std::size_t row = 0; row < count; ++row) {
      for (std::size_t i = coupled_; i + 1 < size_; ++i)
        states[row][i] = signal_start[(i - coupled_) % signal_block_];
      states[row][size_ - 1] = 1;
    }
    return states;
  }

  void apply(PaddedMatrix& states, const std::vector<std::size_t>& rows) const {
    PaddedMatrix before(size_, rows.size()), after(size_, rows.size());
    for (std::size_t j = 0; j < rows.size(); ++j) {
      for (std::size_t i = 0; i < size_; ++i) before[i][j] = states[rows[j]][i];
    }
    training::multiply(off_diagonal_.view().row_range(0, coupled_), before,
                       after.view().row_range(0, coupled_));
    for (std::size_t at = coupled_; at + 1 < size_; at += signal_block_) {
      training::multiply(block_at(at), before.view().row_range(at, signal_block_),
                         after.view().row_range(at, signal_block_));
    }
    for (std::size_t j = 0; j < rows.size(); ++j) {
      for (std::size_t i = 0; i < size_; ++i) states[rows[j]][i] = diagonal_[i] * before[i][j] + after[i][j];
    }
  }

  // The diagonal is held apart, and twice: less one, which is accurate while a mode has hardly moved, and
  // whole, which is accurate once it has decayed.
  void square(StopToken stop) {
    square_off_diagonal(stop);
    for (std::size_t i = 0; i < size_; ++i) {
      const std::size_t first = i < coupled_ ? 0 : i - (i - coupled_) % signal_block_;
      const std::size_t end = i < coupled_ ? size_ : std::min(size_, first + signal_block_);
      double* const row = off_diagonal_[i].data();
      const double* const squared = square_[i].data();
      for (std::size_t j = first; j < end; ++j) {
        const double entry = squared[j] + row[j] * (diagonal_[i] + diagonal_[j]);
        row[j] = std::abs(entry) < 1e-280 ? 0 : entry;  // Denormal numbers are slow.
      }
      row[i] = 0;
    }
    for (std::size_t i = 0; i < size_; ++i) {
      less_one_[i] = less_one_[i] * (1 + diagonal_[i]) + square_[i][i];
      diagonal_[i] = diagonal_[i] * diagonal_[i] + square_[i][i];
      if (std::abs(less_one_[i]) < 0.5) {
        diagonal_[i] = 1 + less_one_[i];
      } else {
        less_one_[i] = diagonal_[i] - 1;
      }
    }
  }

 private:
  void add_block(const MomentSystem& system, const Mode& mode, double rate, std::size_t at,
                 std::size_t size) {
    for (std::size_t j = 0; j < size; ++j) {
      Moments unit{};
      unit[j] = 1;
      const Moments change = system.change(unit, mode.lambda, rate, 0);
      for (std::size_t i = 0; i < size; ++i) off_diagonal_[at + i][at + j] += change[i];
    }
  }

  void add_drive(const MomentSystem& system, double response, std::span<double> row) const {
    for (std::size_t k = 0; k < system.noise.size(); ++k)
      row[noise_at(k)] += response * system.noise[k].in_energy;
    for (std::size_t k = 0; k < system.signal.size(); ++k)
      row[signal_at(k)] += response * system.signal[k].in_energy;
    row[size_ - 1] += response * system.floor;
  }

  View block_at(std::size_t at) const {
    return off_diagonal_.view().row_range(at, signal_block_).column_range(at, signal_block_);
  }

  void square_off_diagonal(StopToken stop) {
    constexpr std::size_t rows_between_polls = 240;
    const View top = std::as_const(off_diagonal_).view().row_range(0, coupled_);
    for (std::size_t first = 0; first < coupled_; first += rows_between_polls) {
      stop.poll();
      const std::size_t count = std::min(rows_between_polls, coupled_ - first);
      training::multiply(top.row_range(first, count).column_range(0, coupled_), top,
                         square_.view().row_range(first, count));
    }
    for (std::size_t at = coupled_; signal_block_ > 1 && at + 1 < size_; at += signal_block_) {
      const MutableView columns = square_.view().column_range(at, signal_block_);
      training::add_product(top.column_range(at, signal_block_), block_at(at),
                            columns.row_range(0, coupled_));
      training::multiply(block_at(at), block_at(at), columns.row_range(at, signal_block_));
    }
  }

  std::size_t noise_block_;
  std::size_t signal_block_;
  std::size_t coupled_;
  std::size_t size_;
  PaddedMatrix off_diagonal_;
  PaddedMatrix square_;
  std::vector<double> diagonal_;
  std::vector<double> less_one_;
};

MomentSums sums_of_state(const MomentSystem& system, const PowerOfMap& map, std::span<const double> state) {
  MomentSums sums;
  for (std::size_t k = 0; k < system.signal.size(); ++k)
    sums.signal += system.signal[k].in_energy * state[map.signal_at(k)];
  for (std::size_t k = 0; k < system.noise.size(); ++k) {
    sums.noise += system.noise[k].in_energy * state[map.noise_at(k)];
    sums.readout += system.noise[k].in_readout * state[map.noise_at(k)];
  }
  if (!std::isfinite(sums.signal + sums.noise + sums.readout)) return {infinity, infinity, infinity};
  return {std::max(sums.signal, 0.0), std::max(sums.noise, 0.0), std::max(sums.readout, 0.0)};
}

}  // namespace

// Each time has a state, which takes the powers that its binary digits name.
std::vector<MomentSums> moments_by_powers(const MomentSystem& system, double rate,
                                          std::span<const double> times, StopToken stop) {
  constexpr std::size_t times_at_once = 1024;
  std::vector<MomentSums> sums;
  for (std::size_t first = 0; first < times.size(); first += times_at_once) {
    const std::span<const double> some = times.subspan(first, std::min(times_at_once, times.size() - first));
    PowerOfMap map(system, rate);
    PaddedMatrix states = map.starts(some.size());
    for (std::uint64_t digit = 1; static_cast<double>(digit) <= some.back(); digit *= 2) {
      if (digit > 1) map.square(stop);
      std::vector<std::size_t> rows;
      for (std::size_t i = 0; i < some.size(); ++i) {
        if ((static_cast<std::uint64_t>(some[i]) & digit) != 0) rows.push_back(i);
      }
      if (!rows.empty()) map.apply(states, rows);
    }
    for (std::size_t i = 0; i < some.size(); ++i) sums.push_back(sums_of_state(system, map, states[i]));
  }
  return sums;
}

}  // namespace etasweep::sgd
