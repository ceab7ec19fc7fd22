// The training of one network at one rate.
#pragma once

#include "models/mlp/engine/examples.hpp"
#include "models/mlp/engine/passes.hpp"
#include "models/training/schedule.hpp"

namespace etasweep::mlp {

/// At step t it has made t updates, and has tried the next batch on the weights that they gave.
class Descent {
 public:
  /// It starts from the run's initial weights, and takes the run's batches. `sets` outlives it.
  Descent(const RunSetup& setup, const ExampleSets& sets, std::uint32_t run, double eta);

  /// Goes on to step t, unless it diverges before.
  bool advance_to(double t, Budget& budget);

  /// Once a batch's loss is not finite, or is 1e12 times the greater of 1 and the first one's.
  bool has_diverged() const { return has_diverged_; }

  const Vector& weights() const { return weights_; }
  double first_loss() const { return first_loss_; }
  double peak_loss() const { return peak_loss_; }

  /// Of the latest batch.
  const Tally& tally() const { return tally_; }

  /// Its working space, which others may use between calls.
  Passes& passes() { return passes_; }

  void transfer(Transfer& io);

 private:
  struct LayerUpdate {
    training::Optimizer optimizer;
    double rate;
  };

  bool start(Budget& budget);
  bool try_batch(Budget& budget);
  void update();

  const RunSetup& setup_;
  training::Schedule schedule_;
  Passes passes_;
  RandomWeights random_start_;
  BatchStream batches_;
  std::vector<LayerUpdate> updates_;
  Vector weights_;
  Vector gradient_;  // Summed over the part of the batch that is done. Empty until the weights have started.
  Tally tally_;
  std::size_t batch_size_ = 0;
  std::size_t batch_done_ = 0;
  double steps_ = 0;
  double first_loss_ = 0;
  double peak_loss_ = 0;
  bool has_diverged_ = false;
};

}  // namespace etasweep::mlp
