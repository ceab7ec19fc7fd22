// The examples that one run is trained and tested on.
#pragma once

#include "models/mlp/engine/run_setup.hpp"

namespace etasweep::mlp {

/// Up to `most` examples, from the one of index `first`.
Examples part_of(const Examples& examples, std::size_t first, std::size_t most);

/// Examples that a run holds itself.
struct HeldExamples {
  PaddedMatrix inputs;
  Vector labels;

  Examples view() const { return {inputs.view(), labels}; }
  void transfer(Transfer& io) { io(inputs, labels); }
};

/// The sets that stay the same throughout a run.
class ExampleSets {
 public:
  ExampleSets(const RunSetup& setup, std::uint32_t run);

  /// Draws them, if they are Gaussian.
  bool advance(Budget& budget);

  /// The reused examples. For fresh ones it is the test set with noise on its labels, or under the squared
  /// loss without, since there the noise only adds a known constant.
  Examples training() const;

  /// It may be empty.
  Examples test() const;

  void transfer(Transfer& io);

 private:
  bool fill(HeldExamples& set, double count, training::GaussianExamples& supply, Budget& budget) const;

  const RunSetup& setup_;
  std::optional<training::GaussianExamples> training_supply_;
  std::optional<training::GaussianExamples> test_supply_;
  RunStream test_noise_;
  HeldExamples training_;
  HeldExamples test_;
  Vector noisy_labels_;
};

/// The batches of one descent, a part at a time.
class BatchStream {
 public:
  /// `sets` outlives this.
  BatchStream(const RunSetup& setup, const ExampleSets& sets, std::uint32_t run);

  /// Moves on to the next batch, and returns its size.
  std::size_t next();

  /// The examples last until the next call. The parts of a batch are taken in turn, and each once.
  Examples part(std::size_t first, std::size_t count);

  void transfer(Transfer& io);

 private:
  const RunSetup& setup_;
  const ExampleSets& sets_;
  std::optional<training::GaussianExamples> fresh_;
  std::optional<training::Sampler> sampler_;  // Unless batches are fresh or full.
  std::vector<std::uint32_t> picks_;
  HeldExamples part_;
};

}  // namespace etasweep::mlp
