// The baseline for the on-line engines: backpropagation in a soft committee machine as a textbook would write
// it, with dense vectors and the standard library's normal draws.
//
//     textbook_online N K ETA ALPHA SECONDS
//
// does runs from a random start for SECONDS of CPU time. It prints the seconds for one example, and then each
// run's Q of the first unit.
#include <cmath>
#include <cstdio>
#include <ctime>
#include <numbers>
#include <numeric>
#include <random>
#include <string>
#include <vector>

namespace {

using Vector = std::vector<double>;

double dot(const Vector& a, const Vector& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}
double activation(double x) { return std::erf(x / std::numbers::sqrt2); }
double slope(double x) { return std::sqrt(2 / std::numbers::pi) * std::exp(-x * x / 2); }

class Experiment {
 public:
  Experiment(std::size_t inputs, std::size_t units) : N_(inputs), K_(units) {}

  double run(double eta, long examples) {
    const std::vector<Vector> teacher = orthonormal_units();
    std::vector<Vector> student = orthonormal_units();
    Vector input(N_);
    Vector field(K_);
    for (long example = 0; example < examples; ++example) {
      for (double& component : input) component = normal_(generator_);
      double error = 0;
      for (std::size_t i = 0; i < K_; ++i) {
        field[i] = dot(student[i], input);
        error += activation(dot(teacher[i], input)) - activation(field[i]);
      }
      for (std::size_t i = 0; i < K_; ++i) {
        const double step = eta / N_ * slope(field[i]) * error;
        for (std::size_t j = 0; j < N_; ++j) student[i][j] += step * input[j];
      }
    }
    return dot(student[0], student[0]);
  }

 private:
  std::vector<Vector> orthonormal_units() {
    std::vector<Vector> units(K_, Vector(N_));
    for (std::size_t i = 0; i < K_; ++i) {
      for (double& weight : units[i]) weight = normal_(generator_);
      for (std::size_t k = 0; k < i; ++k) {
        const double overlap = dot(units[i], units[k]);
        for (std::size_t j = 0; j < N_; ++j) units[i][j] -= overlap * units[k][j];
      }
      const double length = std::sqrt(dot(units[i], units[i]));
      for (double& weight : units[i]) weight /= length;
    }
    return units;
  }

  std::size_t N_;
  std::size_t K_;
  std::mt19937_64 generator_;
  std::normal_distribution<double> normal_;
};

double cpu_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

}  // namespace

int main(int count, char** arguments) {
  if (count != 6) {
    std::fputs("usage: textbook_online N K ETA ALPHA SECONDS\n", stderr);
    return 2;
  }
  const std::size_t N = std::stoul(arguments[1]);
  const long examples = std::lround(std::stod(arguments[4]) * N);
  Experiment experiment(N, std::stoul(arguments[2]));
  Vector results;
  const double start = cpu_seconds();
  do {
    results.push_back(experiment.run(std::stod(arguments[3]), examples));
  } while (cpu_seconds() - start < std::stod(arguments[5]));
  std::printf("%.6g\n", (cpu_seconds() - start) / (static_cast<double>(examples) * results.size()));
  for (const double Q : results) std::printf("%.17g\n", Q);
}
