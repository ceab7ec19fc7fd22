#include "models/sgd/theory/gauss_rule.hpp"

#include <numeric>

#include "numerics/linear_algebra.hpp"
#include "numerics/quadrature.hpp"

namespace etasweep::sgd {
namespace {

constexpr std::size_t nodes_in_a_panel = 10;
constexpr std::size_t few_atoms = 48;

// Stieltjes's recurrence gives the Jacobi matrix of the measure. Its eigenvalues are the nodes, and the first
// components of its eigenvectors give the weights. The points rise.
std::vector<QuadratureNode> gauss_nodes(const std::vector<QuadratureNode>& points) {
  const double start = points.front().x, length = points.back().x - start;
  double mass = 0;
  for (const QuadratureNode& point : points) mass += point.weight;
  if (!(length > 0)) return {{start, mass}};
  std::vector<double> current, previous(points.size()), diagonal, beside;
  current.reserve(points.size());
  for (const QuadratureNode& point : points) current.push_back(std::sqrt(point.weight / mass));
  const auto place = [&](std::size_t i) { return (points[i].x - start) / length; };
  for (double coupling = 0;;) {
    double mean = 0;
    for (std::size_t i = 0; i < points.size(); ++i) mean += place(i) * current[i] * current[i];
    diagonal.push_back(mean);
    for (std::size_t i = 0; i < points.size(); ++i)
      previous[i] = (place(i) - mean) * current[i] - coupling * previous[i];
    coupling = std::sqrt(std::inner_product(previous.begin(), previous.end(), previous.begin(), 0.0));
    if (diagonal.size() == nodes_in_a_panel || coupling < 1e-9) break;
    beside.push_back(coupling);
    for (double& value : previous) value /= coupling;
    std::swap(previous, current);
  }
  Matrix jacobi(diagonal.size(), diagonal.size());
  for (std::size_t i = 0; i < diagonal.size(); ++i) jacobi(i, i) = diagonal[i];
  for (std::size_t i = 0; i < beside.size(); ++i) jacobi(i, i + 1) = jacobi(i + 1, i) = beside[i];
  const SymmetricSpectrum spectrum = symmetric_spectrum(jacobi);
  std::vector<QuadratureNode> nodes;
  for (std::size_t i = diagonal.size(); i-- > 0;) {
    nodes.push_back({start + length * std::clamp(spectrum.values[i], 0.0, 1.0),
                     mass * spectrum.vectors(0, i) * spectrum.vectors(0, i)});
  }
  return nodes;
}

}  // namespace

// A mode decays as exp(-lambda / blur) at most, which is analytic in a strip about the axis of
// x = ln(lambda - lowest + blur). So the rules are Gauss's in x. A panel spans a factor of e^2 in that
// distance, of 3 in the distance from the edge, or 2.5 radians of swing.
Atoms gauss_rule(const Atoms& atoms, const Resolution& resolution) {
  if (atoms.size() <= few_atoms) return atoms;
  const LinearStep& step = resolution.step;
  const double top_rate = resolution.top_rate, swinging_time = resolution.swinging_time;
  const double lowest = atoms.front().lambda, highest = atoms.back().lambda;
  const double blur = std::clamp((1 - step.momentum) / resolution.summed_rates, 1e-30 * highest, highest);
  const double low_blur =
      std::max(blur, lowest / 1000);  // Beyond that, even the slowest mode has underflowed.
  const double room =
      std::clamp(step.most_pull() / top_rate - step.decay - highest, 0.0, 1e6 * highest) + blur;
  const auto x_of = [&](double lambda) { return std::log1p((lambda - lowest) / low_blur); };
  const auto panel_coordinate = [&](double lambda) {
    const double swing = swinging_time > 0 ? swinging_time * step.angle(top_rate * (lambda + step.decay)) : 0;
    return x_of(lambda) / 2 - std::log(highest - lambda + room) / 1.1 + swing / 2.5;
  };
  Atoms rule;
  for (auto first = atoms.begin(), end = first; first != atoms.end(); first = end) {
    const double limit = panel_coordinate(first->lambda) + 1;
    end = std::partition_point(first + 1, atoms.end(),
                               [&](const Atom& atom) { return panel_coordinate(atom.lambda) <= limit; });
    if (static_cast<std::size_t>(end - first) <= nodes_in_a_panel) {
      rule.insert(rule.end(), first, end);
      continue;
    }
    std::vector<QuadratureNode> points;
    for (auto atom = first; atom != end; ++atom) points.push_back({x_of(atom->lambda), atom->weight});
    for (const auto [x, weight] : gauss_nodes(points))
      rule.push_back({lowest + low_blur * std::expm1(x), weight});
  }
  return tidied(std::move(rule));
}

}  // namespace etasweep::sgd
