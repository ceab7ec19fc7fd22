#include <cmath>

#include "models/training/kernels.hpp"
#include "models/training/optimizer.hpp"
#include "models/training/product.hpp"
#include "random/streams.hpp"
#include "support/catch.hpp"
#include "support/simd_targets.hpp"

namespace etasweep::training {
namespace {

PaddedMatrix random_matrix(std::size_t rows, std::size_t columns, std::uint32_t number) {
  PaddedMatrix matrix(rows, columns);
  RunStream stream({}, number, Purpose::inputs);
  for (std::size_t i = 0; i < rows; ++i) stream.normals(matrix.view()[i]);
  return matrix;
}

TEST_CASE("each entry of a product is one chain of fused multiply-adds, on every target") {
  const std::size_t shapes[][3] = {{1, 1, 1}, {7, 5, 3}, {13, 16, 16}, {41, 300, 19}, {5, 260, 270}};
  for (const auto& [m, k, n] : shapes) {
    for (const int turned : {0, 1, 2, 3}) {
      const PaddedMatrix left = turned % 2 == 1 ? random_matrix(k, m, 1) : random_matrix(m, k, 1);
      const PaddedMatrix right = turned / 2 == 1 ? random_matrix(n, k, 2) : random_matrix(k, n, 2);
      const Factor a = turned % 2 == 1 ? transposed(left) : left,
                   b = turned / 2 == 1 ? transposed(right) : right;
      PaddedMatrix product(m, n), sum = random_matrix(m, n, 3);
      for (std::size_t i = 0; i < m; ++i) {
        for (std::size_t j = 0; j < n; ++j) {
          double &plain = product[i][j], &added = sum[i][j];
          for (std::size_t l = 0; l < k; ++l) {
            plain = std::fma(*a.at(i, l), *b.at(l, j), plain);
            added = std::fma(*a.at(i, l), *b.at(l, j), added);
          }
        }
      }
      for (const std::string& target : simd_targets()) {
        const testing::OnTarget switched(target);
        INFO(m << " x " << k << " x " << n << ", turned " << turned << ", on " << target);
        PaddedMatrix c = random_matrix(m, n, 3);
        add_product(a, b, c.view());
        CHECK(testing::same_bits(c.values(), sum.values()));
        multiply(a, b, c.view());
        CHECK(testing::same_bits(c.values(), product.values()));
      }
    }
  }
}

TEST_CASE("a gradient takes the rows that are picked, however many") {
  const PaddedMatrix inputs = random_matrix(12, 11, 1), weights = random_matrix(1, 11, 2),
                     labels = random_matrix(1, 12, 3);
  const std::uint32_t picks[] = {7, 0, 7, 11, 3, 2, 9, 5, 1, 4};
  for (const std::size_t rows : {1, 4, 7, 10}) {
    Vector expected(inputs.stride()), found(inputs.stride());
    double squares = 0;
    for (std::size_t i = 0; i < rows; ++i) {
      double residual = labels[0][picks[i]];
      for (std::size_t j = 0; j < 11; ++j) residual -= inputs[picks[i]][j] * weights[0][j];
      for (std::size_t j = 0; j < 11; ++j) expected[j] += residual * inputs[picks[i]][j];
      squares += residual * residual;
    }
    const double returned = dense_gradient(
        {rows, inputs.stride(), inputs[0].data(), labels[0].data(), weights[0].data(), found.data(), picks});
    CHECK(std::abs(returned - squares) < 1e-13 * squares);
    for (std::size_t j = 0; j < found.size(); ++j) CHECK(std::abs(found[j] - expected[j]) < 1e-12);
  }
}

// One weight, by the table in docs/training.md.
struct PlainOptimizer {
  OptimizerSettings settings;
  double w = 0, m = 0, v = 0;

  void step(double gradient, double rate, int number) {
    const auto [method, mu, beta2, decay] = settings;
    const double g = gradient + (method == Method::adamw ? 0 : decay * w);
    if (method == Method::adamw) w *= 1 - rate * decay;
    m = mu * m + (settings.is_adam() ? 1 - mu : 1) * g;
    v = beta2 * v + (1 - beta2) * g * g;
    if (method == Method::sgd) w -= rate * m;
    if (method == Method::nesterov) w -= rate * (g + mu * m);
    if (method == Method::sign) w -= rate * (m > 0 ? 1 : (m < 0 ? -1 : 0));
    if (settings.is_adam())
      w -= rate * m / (1 - std::pow(mu, number)) / (std::sqrt(v / (1 - std::pow(beta2, number))) + 1e-8);
  }
};

TEST_CASE("the optimisers take their documented steps, with the same bits on every target") {
  const PaddedMatrix gradients = random_matrix(70, 13, 4);
  for (const Method method : {Method::sgd, Method::nesterov, Method::sign, Method::adam, Method::adamw}) {
    for (const double momentum : {0.0, 0.7}) {
      const OptimizerSettings settings{method, momentum, 0.9, 0.1};
      const auto train = [&] {
        Vector weights(gradients.stride());
        Optimizer optimizer(settings, weights.size());
        for (std::size_t t = 0; t < gradients.rows(); ++t)
          optimizer.step(weights, gradients[t].data(), 0.3 / (1 + t), -0.5);
        return weights;
      };
      testing::check_same_on_all_targets(train);
      const Vector weights = train();
      for (std::size_t j = 0; j < weights.size(); ++j) {
        PlainOptimizer plain{settings};
        for (int t = 0; t < 70; ++t) plain.step(-0.5 * gradients[t][j], 0.3 / (1 + t), t + 1);
        CHECK(std::abs(weights[j] - plain.w) < 1e-13);
      }
    }
  }
}

}  // namespace
}  // namespace etasweep::training
