#include "models/training/kernels.hpp"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/training/kernels.cpp"
#include <hwy/foreach_target.h>

#include "models/training/blocks-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace etasweep::training::HWY_NAMESPACE {

double dot_kernel(std::span<const double> a, const double* b) {
  Eight sum = Eight::all(0);
  for (std::size_t i = 0; i < a.size(); i += block) sum = sum.plus(Eight::load(&a[i]), Eight::load(b + i));
  return total(sum);
}

void add_multiple_kernel(double factor, std::span<const double> a, double* sum) {
  const Eight factors = Eight::all(factor);
  for (std::size_t i = 0; i < a.size(); i += block) {
    Eight::load(sum + i).plus(factors, Eight::load(&a[i])).store(sum + i);
  }
}

// One sweep along the columns finds the fields of some rows, as they arrive from memory, and adds the rows
// before them, still in the cache, to the gradient. Memory is thus never idle.
double dense_gradient_kernel(const DenseGradient& problem) {
  const std::size_t stride = problem.stride, swept = problem.rows / rows_at_once * rows_at_once;
  const double* const weights = problem.weights;
  double* const gradient = problem.gradient;
  const auto place = [&](std::size_t row) { return problem.picks != nullptr ? problem.picks[row] : row; };
  const auto label = [&](std::size_t row) {
    return problem.labels != nullptr ? problem.labels[place(row)] : 0;
  };
  double squares = 0;
  double residual[rows_at_once] = {};
  std::array<const double*, rows_at_once> ahead{};
  for (std::size_t row = 0; swept > 0 && row <= swept; row += rows_at_once) {
    std::array behind = ahead;
    for (std::size_t k = 0; k < rows_at_once && row < swept; ++k)
      ahead[k] = problem.matrix + place(row + k) * stride;
    if (row == 0) behind = ahead;
    Eight fields[rows_at_once];
    for (Eight& field : fields) field = Eight::all(0);
    for (std::size_t j = 0; j < stride; j += block) {
      const Eight w = Eight::load(weights + j);
      Eight sum = Eight::load(gradient + j);
#pragma GCC unroll 4
      for (std::size_t k = 0; k < rows_at_once; ++k) {
        fields[k] = fields[k].plus(Eight::load(ahead[k] + j), w);
        sum = sum.plus(Eight::all(residual[k]), Eight::load(behind[k] + j));
      }
      sum.store(gradient + j);
    }
    for (std::size_t k = 0; k < rows_at_once && row < swept; ++k) {
      residual[k] = label(row + k) - total(fields[k]);
      squares += residual[k] * residual[k];
    }
  }
  for (std::size_t row = swept; row < problem.rows; ++row) {
    const std::span<const double> example(problem.matrix + place(row) * stride, stride);
    const double last = label(row) - dot_kernel(example, weights);
    add_multiple_kernel(last, example, gradient);
    squares += last * last;
  }
  return squares;
}

}  // namespace etasweep::training::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace etasweep::training {

HWY_EXPORT(dot_kernel);
HWY_EXPORT(add_multiple_kernel);
HWY_EXPORT(dense_gradient_kernel);

double dot(std::span<const double> a, const double* b) { return HWY_DYNAMIC_DISPATCH(dot_kernel)(a, b); }

void add_multiple(double factor, std::span<const double> a, double* sum) {
  HWY_DYNAMIC_DISPATCH(add_multiple_kernel)(factor, a, sum);
}

double dense_gradient(const DenseGradient& problem) {
  return HWY_DYNAMIC_DISPATCH(dense_gradient_kernel)(problem);
}

}  // namespace etasweep::training
#endif
