#include "models/training/gaussian_examples.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "models/training/kernels.hpp"

namespace etasweep::training {

GaussianLaw::GaussianLaw(const Request& request)
    : N(request.point["N"]),
      spectrum_exponent(request.point["spectrum_exponent"]),
      teacher_exponent(request.point["teacher_exponent"]),
      noise(request.point["noise"]),
      spectrum(request.network_array("spectrum")),
      teacher_weights(request.network_array("teacher_weights")) {
  if (const auto& given = spectrum ? spectrum : teacher_weights; given && std::isnan(N))
    N = static_cast<double>(given->values.size());
}

bool GaussianLaw::is_isotropic() const {
  if (!spectrum) return spectrum_exponent == 0 || N == 1;
  return std::ranges::min(spectrum->values) == std::ranges::max(spectrum->values);
}

Population::Population(const GaussianLaw& law)
    : size(static_cast<std::size_t>(law.N)),
      deviations(padded(size)),
      teacher(padded(size)),
      noise(law.noise) {
  const auto root_of_power = [](std::size_t k, double exponent) {
    return exponent == 0 ? 1 : std::pow(static_cast<double>(k + 1), -exponent / 2);
  };
  for (std::size_t k = 0; k < size; ++k)
    deviations[k] =
        law.spectrum ? std::sqrt(law.spectrum->values[k]) : root_of_power(k, law.spectrum_exponent);
  if (law.teacher_weights) {
    std::ranges::copy(law.teacher_weights->values, teacher.begin());
    return;
  }
  for (std::size_t k = 0; k < size; ++k)
    teacher[k] = deviations[k] > 0 ? root_of_power(k, law.teacher_exponent) : 0;
  const double length = std::sqrt(dot(teacher, teacher.data()));
  for (std::size_t k = 0; k < size; ++k) {
    if (deviations[k] > 0) teacher[k] /= length * deviations[k];
  }
}

GaussianExamples::GaussianExamples(const Population& population, const Hash128& key, std::uint32_t run,
                                   Teacher output, Purpose purpose)
    : population_(population),
      output_(output),
      deviation_(purpose == Purpose::inputs ? population.noise : 0),
      inputs_(key, run, purpose),
      noise_(key, run, Purpose::noise) {}

void GaussianExamples::draw(MutableView inputs, double* labels) {
  const Vector& deviations = population_.deviations;
  require(inputs.stride == deviations.size(), "examples are drawn into whole padded rows");
  inputs_.normals({inputs.data, inputs.rows * inputs.stride});
  for (std::size_t i = 0; i < inputs.rows; ++i) {
    double* const row = inputs[i].data();
    for (std::size_t k = 0; k < inputs.stride; ++k) row[k] *= deviations[k];
    labels[i] = dot(population_.teacher, row);
  }
  output_.apply({labels, inputs.rows});
  add_noise(deviation_, noise_, {labels, inputs.rows});
}

void add_noise(double deviation, RunStream& stream, std::span<double> labels) {
  if (deviation == 0) return;
  std::array<double, 256> normals;
  for (std::size_t done = 0; done < labels.size(); done += normals.size()) {
    const std::size_t count = std::min(normals.size(), labels.size() - done);
    stream.normals({normals.data(), count});
    for (std::size_t i = 0; i < count; ++i) labels[done + i] += deviation * normals[i];
  }
}

}  // namespace etasweep::training
