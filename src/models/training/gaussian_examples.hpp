// Examples with independent Gaussian components, and a teacher's labels.
#pragma once

#include <memory>

#include "models/model.hpp"
#include "models/training/matrix.hpp"
#include "models/training/teacher.hpp"
#include "random/streams.hpp"

namespace etasweep::training {

/// The law of the examples, as the job gives it.
struct GaussianLaw {
  explicit GaussianLaw(const Request& request);

  double N;
  double spectrum_exponent;  ///< a
  double teacher_exponent;   ///< b
  double noise;
  std::shared_ptr<const NetworkArray> spectrum;         ///< Replaces lambda_k = k^-a unless it is null.
  std::shared_ptr<const NetworkArray> teacher_weights;  ///< Replaces lambda_k w*_k^2 ~ k^-b likewise.

  bool is_isotropic() const;
};

/// The law's components one by one, padded with zeros to whole blocks.
struct Population {
  explicit Population(const GaussianLaw& law);

  std::size_t size;   ///< N
  Vector deviations;  ///< sqrt(lambda_k)
  Vector teacher;     ///< w*_k
  double noise;
};

/// One run's supply. The numbers depend on how many rows each call asks for.
class GaussianExamples {
 public:
  /// `population` outlives this. `output` turns the field w* x into the noiseless label. Each `purpose` other
  /// than `inputs` gives further examples without noise, for a test set.
  GaussianExamples(const Population& population, const Hash128& key, std::uint32_t run,
                   Teacher output = {.kind = TeacherKind::linear}, Purpose purpose = Purpose::inputs);

  /// Fills whole rows of a PaddedMatrix of N columns, and a label for each.
  void draw(MutableView inputs, double* labels);

  void transfer(Transfer& io) { io(inputs_, noise_); }

 private:
  const Population& population_;
  Teacher output_;
  double deviation_;  // Of the noise.
  RunStream inputs_;
  RunStream noise_;
};

/// Adds normal noise to any number of labels.
void add_noise(double deviation, RunStream& stream, std::span<double> labels);

}  // namespace etasweep::training
