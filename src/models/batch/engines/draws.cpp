#include "models/batch/engines/draws.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "models/study.hpp"

namespace etasweep::batch {
namespace {

constexpr std::size_t draws_at_once = 256;

// Marsaglia and Tsang (2000): with d = degrees/2 - 1/3 and t = normal / sqrt(9 d), the value 2 d (1 + t)^3 is
// accepted with probability exp(3 d rho), where rho = ln(1 + t) - t + t^2/2 - t^3/3 >= -t^4 / (4 min(1, 1 +
// t)).
bool gamma_proposal_accepted(double d, double t, double uniform) {
  if (0.75 * d * (t * t) * (t * t) < uniform * (1 + std::min(t, 0.0))) return true;
  return t > -1 && std::log1p(-uniform) < 3 * d * (std::log1p(t) - t * (1 - t * (0.5 - t / 3)));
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
  if (setup.noise == 0) return;
  std::array<double, draws_at_once> normals;
  for (std::size_t done = 0; done < fields.size(); done += draws_at_once) {
    const std::size_t count = std::min(draws_at_once, fields.size() - done);
    noise.normals({normals.data(), count});
    for (std::size_t i = 0; i < count; ++i) fields[done + i] += setup.noise * normals[i];
  }
}

// The first proposals are drawn in bulk. The rare rejected one is replaced by a fresh, whole draw.
void falling_chi_squares(RunStream& stream, double degrees, std::span<double> out) {
  std::array<double, draws_at_once> uniforms;
  for (std::size_t done = 0; done < out.size(); done += draws_at_once) {
    const std::span<double> part = out.subspan(done, std::min(draws_at_once, out.size() - done));
    stream.normals(part);
    stream.uniforms({uniforms.data(), part.size()});
    for (std::size_t i = 0; i < part.size(); ++i, --degrees) {
      if (degrees < 2) {
        part[i] = degrees < 1 ? 0 : part[i] * part[i];
        continue;
      }
      const double d = degrees / 2 - 1.0 / 3;
      const double t = part[i] / std::sqrt(9 * d);
      const bool accepted = gamma_proposal_accepted(d, t, uniforms[i]);
      part[i] = accepted ? 2 * d * (1 + t) * (1 + t) * (1 + t) : stream.chi_square(degrees);
    }
  }
}

}  // namespace etasweep::batch
