#include "models/activations/built_in.hpp"

#include <algorithm>
#include <cmath>

#include "simd/functions.hpp"

namespace etasweep {
namespace {

using Arguments = std::span<const double>;

/// Work goes through arrays on the stack of this length.
constexpr std::size_t stretch = 128;
using Stretch = std::array<double, stretch>;

struct Derivatives {
  double value;
  double slope;
  double curvature;
};

/// `of(j, x[j])` gives the results at place j. Each set of outputs has a loop that the compiler can
/// vectorise.
template <class Function>
void write_derivatives(Arguments x, double* value, double* slope, double* curvature, Function of) {
  if (curvature != nullptr) {
    for (std::size_t j = 0; j < x.size(); ++j) curvature[j] = of(j, x[j]).curvature;
  }
  if (slope != nullptr) {
    for (std::size_t j = 0; j < x.size(); ++j) slope[j] = of(j, x[j]).slope;
  }
  for (std::size_t j = 0; j < x.size(); ++j) value[j] = of(j, x[j]).value;
}

template <class Function>
Activation::Kernel elementwise(Function of) {
  return [of](Arguments x, double* value, double* slope, double* curvature) {
    write_derivatives(x, value, slope, curvature, [of](std::size_t, double z) { return of(z); });
  };
}

using Sigmoid = void (*)(Arguments, double*, double*);

/// A function `of(x, s, s′)` of x and of a sigmoid s at gain·x.
template <class Function>
Activation::Kernel through_sigmoid(Sigmoid sigmoid, double gain, Function of) {
  return [=](Arguments x, double* value, double* slope, double* curvature) {
    Stretch s;
    Stretch rise;
    for (std::size_t done = 0; done < x.size(); done += stretch) {
      const Arguments part = x.subspan(done, std::min(stretch, x.size() - done));
      std::transform(part.begin(), part.end(), s.begin(), [gain](double z) { return gain * z; });
      sigmoid({s.data(), part.size()}, s.data(), rise.data());
      const auto place = [done](double* all) { return all == nullptr ? all : all + done; };
      write_derivatives(part, place(value), place(slope), place(curvature),
                        [&](std::size_t j, double z) { return of(z, s[j], rise[j]); });
    }
  };
}

template <class Curvature>
Activation::Kernel plain_sigmoid(Sigmoid sigmoid, Curvature curvature_of) {
  const Activation::Kernel whole = through_sigmoid(sigmoid, 1, [=](double x, double s, double rise) {
    return Derivatives{s, rise, curvature_of(x, s, rise)};
  });
  return [=](Arguments x, double* value, double* slope, double* curvature) {
    curvature == nullptr ? sigmoid(x, value, slope) : whole(x, value, slope, curvature);
  };
}

/// He_n/√n!, which has the variance 1 under the standard normal law. He_n′ = n He_{n−1}.
template <int Degree>
Activation hermite() {
  const double norm = 1 / std::sqrt(std::tgamma(Degree + 1));
  return {"hermite" + std::to_string(Degree), elementwise([norm](double x) {
            std::array<double, 3> he = {0, 1, x};
            for (int n = 1; n < Degree; ++n) he = {he[1], he[2], x * he[2] - n * he[1]};
            return Derivatives{norm * he[2], norm * Degree * he[1], norm * Degree * (Degree - 1) * he[0]};
          })};
}

}  // namespace

std::vector<Activation> built_in_activations() {
  const auto relu = [](double x) { return Derivatives{x < 0 ? 0.0 : x, x > 0 ? 1.0 : 0.0, 0}; };
  const auto sign = [](double x) { return Derivatives{x > 0 ? 1.0 : x <= 0 ? -1.0 : x, 0, 0}; };
  const auto gelu = [](double x, double s, double rise) {
    return Derivatives{x * (1 + s) / 2, (1 + s + x * rise) / 2, rise * (1 - x * x / 2)};
  };
  const auto silu = [](double x, double s, double rise) {
    return Derivatives{x * (1 + s) / 2, (1 + s) / 2 + x * rise / 4, rise * (2 - x * s) / 4};
  };
  const auto tanh_curvature = [](double, double s, double rise) { return -2 * s * rise; };
  return {
      {"erf", plain_sigmoid(simd::erf_sigmoid, [](double x, double, double rise) { return -x * rise; })},
      {"relu", elementwise(relu), {{.right = {0, 1}}}},
      {"linear", elementwise([](double x) {
         return Derivatives{x, 1, 0};
       })},
      {"tanh",
       plain_sigmoid(simd::tanh_sigmoid, tanh_curvature),
       {},
       plain_sigmoid(simd::quick_tanh, tanh_curvature)},
      {"gelu", through_sigmoid(simd::erf_sigmoid, 1, gelu)},
      {"silu", through_sigmoid(simd::tanh_sigmoid, 0.5, silu)},
      {"sign", elementwise(sign), {{.left = {-1}, .right = {1}}}},
      hermite<2>(),
      hermite<3>(),
      hermite<4>(),
      hermite<5>(),
      hermite<6>(),
  };
}

}  // namespace etasweep
