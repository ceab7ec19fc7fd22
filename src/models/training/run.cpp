#include "models/training/run.hpp"

namespace etasweep::training {
namespace {

class RunGroup final : public Simulation {
 public:
  RunGroup(RunMaker make_run, std::uint32_t first_run, std::uint32_t count, double slice)
      : make_run_(std::move(make_run)), first_run_(first_run), count_(count), slice_(slice) {}

  bool advance(Values& runs) override {
    Budget budget(slice_);
    for (; done_ < count_; ++done_, current_.reset()) {
      if (!current().advance(budget, runs, done_)) return false;
    }
    return true;
  }

  void transfer(Transfer& io) override {
    io(done_);
    if (io.is_reading()) current_.reset();
    if (done_ < count_) current().transfer(io);
  }

 private:
  Run& current() {
    if (!current_) current_ = make_run_(first_run_ + done_);
    return *current_;
  }

  RunMaker make_run_;
  std::uint32_t first_run_;
  std::uint32_t count_;
  double slice_;
  std::uint32_t done_ = 0;
  std::unique_ptr<Run> current_;
};

}  // namespace

std::unique_ptr<Simulation> runs_in_turn(RunMaker make_run, std::uint32_t first_run, std::uint32_t count,
                                         double slice) {
  return std::make_unique<RunGroup>(std::move(make_run), first_run, count, slice);
}

}  // namespace etasweep::training
