#include "models/batch/engines/simulation.hpp"

#include "models/batch/engines/run.hpp"

namespace etasweep::batch {
namespace {

class RunGroup final : public Simulation {
 public:
  RunGroup(const Request& request, std::uint32_t first_run, std::uint32_t count, double slice)
      : request_(request), setup_(request), first_run_(first_run), count_(count), slice_(slice) {}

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
    if (current_) return *current_;
    const RunAddress address{request_, setup_, first_run_ + done_};
    if (setup_.measure == MeasureKind::curve) {
      current_ = make_curve_run(address);
    } else {
      current_ =
          setup_.measure == MeasureKind::stopping ? make_stopping_run(address) : make_spectrum_run(address);
    }
    return *current_;
  }

  const Request& request_;
  RunSetup setup_;
  std::uint32_t first_run_;
  std::uint32_t count_;
  double slice_;
  std::uint32_t done_ = 0;
  std::unique_ptr<Run> current_;
};

}  // namespace

std::unique_ptr<Simulation> make_simulation(const Request& request, std::uint32_t first_run,
                                            std::uint32_t count, double slice) {
  return std::make_unique<RunGroup>(request, first_run, count, slice);
}

}  // namespace etasweep::batch
