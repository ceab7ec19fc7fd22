#include "models/batch/engines/draws.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "models/batch/kernels.hpp"
#include "models/study.hpp"
#include "models/training/gaussian_examples.hpp"

namespace etasweep::batch {
namespace {

constexpr std::size_t draws_at_once = 256;

// Marsaglia and Tsang (2000): with d = degrees/2 - 1/3 and t = normal / sqrt(9 d), the value 2 d (1 + t)^3 is
// accepted with probability exp(3 d rho), where rho = ln(1 + t) - t + t^2/2 - t^3/3. The kernel's quick test
// uses rho >= -t^4 / (4 min(1, 1 + t)), and leaves the few proposals that fail it to this.
double settle_chi_square(RunStream& stream, double degrees, double normal, double uniform) {
  if (degrees < 2) return degrees < 1 ? 0 : normal * normal;
  const double d = degrees / 2 - 1.0 / 3;
  const double t = normal / std::sqrt(9 * d);
  const bool accepted =
      t > -1 && std::log1p(-uniform) < 3 * d * (std::log1p(t) - t * (1 - t * (0.5 - t / 3)));
  return accepted ? 2 * d * (1 + t) * (1 + t) * (1 + t) : stream.chi_square(degrees);
}

}  // namespace

RunSetup::RunSetup(const Request& request)
    : Setup(request),
      inputs(static_cast<std::size_t>(N)),
      examples(static_cast<std::size_t>(P)),
      key(request.study.stream_key(request.point)),
      moments(moments_of(teacher)) {
  if (covariance.isotropic()) return;
  deviations = covariance.eigenvalues(inputs);
  for (double& value : deviations) value = std::sqrt(value);
}

void make_labels(const RunSetup& setup, RunStream& noise, std::span<double> fields) {
  setup.teacher.apply(fields);
  training::add_noise(setup.noise, noise, fields);
}

void falling_chi_squares(RunStream& stream, double degrees, std::span<double> out) {
  std::array<double, draws_at_once> normals, uniforms, proposals;
  for (std::size_t done = 0; done < out.size(); done += draws_at_once, degrees -= draws_at_once) {
    const std::size_t count = std::min(draws_at_once, out.size() - done);
    stream.normals({normals.data(), padded(count)});
    stream.uniforms({uniforms.data(), padded(count)});
    propose_chi_squares(degrees, {normals.data(), padded(count)}, uniforms.data(), proposals.data());
    for (std::size_t i = 0; i < count; ++i) {
      const double here = degrees - static_cast<double>(i);
      const bool sure = here >= 2 && !std::isnan(proposals[i]);
      out[done + i] = sure ? proposals[i] : settle_chi_square(stream, here, normals[i], uniforms[i]);
    }
  }
}

}  // namespace etasweep::batch
