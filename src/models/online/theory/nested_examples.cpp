// The fields are mean + L u with L lower triangular and u standard normal, so the integrals nest: the
// student's fields outside, and inside the teacher's, over which only the powers of r are needed. The last
// integral depends on the others only through its field's mean, and is tabulated over that.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "models/activations/normal_rule.hpp"
#include "models/online/theory/example_moments.hpp"
#include "models/online/theory/nested_average.hpp"
#include "numerics/row_table.hpp"

namespace etasweep::online {
namespace {

/// The trapezoid rule with the band sharpness · b has an error of about exp(−sharpness²/2) on a normal
/// density whose spectrum the integrand widens by the factor b.
struct Resolution {
  double sharpness;
  double max_band;
};

/// For three and four fields. Two get a NormalRule, which follows kinks and is as fine as it needs to be.
constexpr std::array<Resolution, 2> resolutions = {{{6.5, 8}, {5.5, 4}}};

/// A longer table would cost more than it saves.
constexpr double most_rows = 1000;

class NestedExamples final : public ExampleRule {
 public:
  NestedExamples(const Setup& setup, StopToken stop) : setup_(setup), stop_(stop), count_(setup.K + setup.M) {
    for (unsigned p = 2; p <= 4; ++p) {
      for (const Monomial monomial : monomials(setup.K + 1, 2 * p)) {
        if (monomial.exponent(setup.K) > p) continue;
        Wanted& wanted = wanted_.emplace_back(Wanted{.half_degree = p, .rank = monomial.rank()});
        for (std::size_t i = 0; i <= setup.K; ++i) wanted.exponents[i] = monomial.exponent(i);
      }
    }
  }

  // A grid that is this much too coarse is about as good as quasi-random points.
  bool resolves(const OrderParameters& state) const override {
    if (count_ == 2) return true;
    const Fields fields = joint_fields(setup_, state);
    const Matrix root = triangular_root(fields.covariance);
    for (std::size_t d = 1; d < count_; ++d) {
      if (std::sqrt(spread(fields, root, d)) > 2 * resolutions[count_ - 3].max_band) return false;
    }
    return true;
  }

  void integrate(const OrderParameters& state, ExampleMoments& moments) override {
    w_ = state.w;
    const Fields fields = joint_fields(setup_, state);
    L_ = triangular_root(fields.covariance);
    Means means{};
    std::ranges::copy(fields.mean, means.begin());
    double radius = infinity;
    if (count_ > 2) {
      const double growth =
          std::max(setup_.activation->function->growth, setup_.teacher_activation->function->growth);
      radius = resolutions.at(count_ - 3).sharpness + 1 + growth;
      fit_first_rule(fields, radius);
      for (std::size_t d = 1; d < count_; ++d) rules_[d].fit_evenly(band(fields, d), radius);
    }
    is_tabulated_ = count_ > 2 && tabulate_last_field(fields, radius);
    mass_ = 0;
    for (Wanted& wanted : wanted_) wanted.sum = 0;
    descend(0, means, {.weight = 1, .room = radius * radius, .residual = 0});
    if (setup_.K == 1) collect();
    for (const Wanted& wanted : wanted_) moments[wanted.half_degree][wanted.rank] = wanted.sum / mass_;
  }

 private:
  using Means = std::array<double, max_nested_fields>;

  struct Wanted {
    std::array<unsigned, max_nested_fields> exponents{};
    unsigned half_degree = 0;
    std::size_t rank = 0;
    double sum = 0;
  };

  /// What the outer dimensions have fixed.
  struct Path {
    double weight;
    double room;  ///< The grid is a ball: this is what is left of its squared radius.
    double residual;
  };

  /// The square of the factor by which the integrand widens the spectrum along one dimension.
  double spread(const Fields& fields, const Matrix& root, std::size_t d) const {
    double widest = 1;
    for (std::size_t a = d; a < count_; ++a) {
      const Activation& g = *setup_.form(a).function;
      const double gain = root(a, d) * root(a, d);
      widest = std::max(widest, 1 + (a < setup_.K ? 5 : 3) * std::pow(g.bandwidth / 11, 1.5) * gain);
      if (g.jumps(2)) widest = std::max(widest, 1 + 8 * gain / (1e-300 + fields.covariance(a, a)));
      widest = std::max(widest, g.growth);
    }
    return widest;
  }

  /// It rises in steps, so that the grid seldom changes along a curve, and the equations of motion are smooth
  /// in between.
  double band(const Fields& fields, std::size_t d) const {
    const auto [sharpness, max_band] = resolutions[count_ - 3];
    return sharpness *
           std::fmin(max_band,
                     std::pow(1.2, std::ceil(std::log(spread(fields, L_, d)) / (2 * std::log(1.2)) + 0.5)));
  }

  /// The standard deviation that the other dimensions give to field a.
  double width_without(const Fields& fields, std::size_t a, std::size_t d) const {
    return std::sqrt(std::max(fields.covariance(a, a) - L_(a, d) * L_(a, d), 0.0));
  }

  /// The outermost rule is fitted only once, so it can afford to follow a unit of any length.
  void fit_first_rule(const Fields& fields, double radius) {
    const bool is_long = std::sqrt(spread(fields, L_, 0)) > resolutions[count_ - 3].max_band;
    if (!is_long) return rules_[0].fit_evenly(band(fields, 0), radius);
    std::vector<Dependence> factors;
    for (std::size_t a = 0; a < count_; ++a)
      factors.push_back({setup_.form(a).function, fields.mean[a], L_(a, 0), width_without(fields, a, 0)});
    rules_[0].fit(factors);
  }

  void follow_kinks(std::size_t d, const Means& means) {
    const std::array<Dependence, 2> factors = {
        {{setup_.activation->function, means[0], L_(0, 0)},
         {setup_.teacher_activation->function, means[1], L_(1, d), d == 0 ? L_(1, 1) : 0}}};
    rules_[d].fit(std::span(factors).subspan(d), d == 0 ? 1.5 : 1.1);
    has_inner_rule_ = d > 0;
  }

  /// The mean of the last unit's output, and its central moments of the orders 2 to 4.
  bool tabulate_last_field(const Fields& fields, double radius) {
    const std::size_t d = count_ - 1;
    const Activation& h = *setup_.teacher_activation->function;
    const double reach = radius * width_without(fields, d, d);
    const double spacing = spacing_of_means(h, L_(d, d));
    if (!h.kinks.empty() || !(RowTable::rows_for(-reach, reach, spacing) < most_rows)) return false;
    table_.cover(fields.mean[d] - reach, fields.mean[d] + reach, spacing, row_granule);
    NormalRule rule;
    rule.fit({{{&h, 0, L_(d, d)}}});
    std::vector<double>& outputs = outputs_[d];
    outputs.resize(rule.size());
    for (std::size_t j = 0; j < table_.places().size(); ++j) {
      const double mean = table_.places()[j];
      if (!rule.is_even) rule.fit({{{&h, mean, L_(d, d)}}});
      outputs.resize(rule.size());
      std::ranges::transform(rule.nodes, outputs.begin(), [&](double u) { return mean + L_(d, d) * u; });
      h.apply(outputs, outputs.data());
      const double centre = std::inner_product(outputs.begin(), outputs.end(), rule.weights.begin(), 0.0);
      std::array<double, 4> moments = {setup_.v.back() * centre};
      for (std::size_t q = 0; q < rule.size(); ++q) {
        const double away = setup_.v.back() * (outputs[q] - centre);
        const double square = rule.weights[q] * away * away;
        moments = {moments[0], moments[1] + square, moments[2] + square * away,
                   moments[3] + square * away * away};
      }
      std::ranges::copy(moments, table_.rows()[j].begin());
    }
    return true;
  }

  void look_up_last_field(std::span<const double> nodes, const Means& means) {
    std::vector<double>& places = outputs_[count_ - 1];
    places.resize(nodes.size());
    std::ranges::transform(nodes, places.begin(),
                           [&](double u) { return means[count_ - 1] + L_(count_ - 1, count_ - 2) * u; });
    if (looked_up_.rows() < nodes.size()) looked_up_.reset(nodes.size(), row_granule);
    table_.interpolate(places, looked_up_.view());
  }

  void descend(std::size_t d, const Means& means, const Path& path) {
    if (count_ == 2 && (d == 0 || !has_inner_rule_ || !rules_[d].is_even)) follow_kinks(d, means);
    const NormalRule& rule = rules_[d];
    std::size_t first = 0;
    while (rule.is_even && first < rule.size() && rule.nodes[first] * rule.nodes[first] > path.room) ++first;
    if (2 * first >= rule.size()) return;
    const std::span<const double> nodes = std::span(rule.nodes).subspan(first, rule.size() - 2 * first);
    std::vector<double>& outputs = outputs_[d];
    outputs.resize(nodes.size());
    std::ranges::transform(nodes, outputs.begin(), [&](double u) { return means[d] + L_(d, d) * u; });
    setup_.form(d).function->apply(outputs, outputs.data());

    const double u_d = d < setup_.K ? -w_[d] : setup_.v[d - setup_.K];
    if (d + 1 == count_) return add_residuals(&rule.weights[first], u_d, path);
    const bool looks_up = is_tabulated_ && d + 2 == count_;
    if (looks_up) look_up_last_field(nodes, means);
    for (std::size_t j = 0; j < nodes.size(); ++j) {
      const Path further{path.weight * rule.weights[first + j], path.room - nodes[j] * nodes[j],
                         path.residual + u_d * outputs[j]};
      if (looks_up) {
        add_moments(looked_up_.view()[j].data(), further);
      } else {
        Means moved = means;
        for (std::size_t a = d + 1; a < count_; ++a) moved[a] += L_(a, d) * nodes[j];
        for (std::size_t p = 0; d + 1 < setup_.K && p < powers_[d].size(); ++p)
          powers_[d][p] = p == 0 ? 1 : powers_[d][p - 1] * outputs[j];
        descend(d + 1, moved, further);
      }
      if (d + 1 == setup_.K) add_last_unit(outputs[j]);
      if (d + 2 == setup_.K) collect();
    }
  }

  void add_moments(const double* central, const Path& path) {
    const double r = path.residual + central[0];
    const double square = r * r;
    auto& sums = residual_powers_;
    sums[0] += path.weight;
    sums[1] += path.weight * r;
    sums[2] += path.weight * (square + central[1]);
    sums[3] += path.weight * (r * (square + 3 * central[1]) + central[2]);
    sums[4] += path.weight * (square * (square + 6 * central[1]) + 4 * r * central[2] + central[3]);
  }

  void add_residuals(const double* weights, double v, const Path& path) {
    std::array<double, 5> sums = residual_powers_;
    for (const double output : outputs_[count_ - 1]) {
      const double residual = path.residual + v * output;
      const double weight = path.weight * *weights++;
      const double square = residual * residual;
      sums = {sums[0] + weight, sums[1] + weight * residual, sums[2] + weight * square,
              sums[3] + weight * residual * square, sums[4] + weight * square * square};
    }
    residual_powers_ = sums;
  }

  /// Adds the teacher's integral at one node of the student's last field.
  void add_last_unit(double output) {
    double power = 1;
    for (auto& sums : last_unit_powers_) {
      for (std::size_t p = 0; p < sums.size(); ++p) sums[p] += power * residual_powers_[p];
      power *= output;
    }
    residual_powers_.fill(0);
  }

  /// Adds the integral over that field at one node of the student's others, with the label noise.
  void collect() {
    stop_.poll();
    const double noise = setup_.noise * setup_.noise;
    for (auto& r : last_unit_powers_) {
      r[4] += noise * (6 * r[2] + 3 * noise * r[0]);
      r[3] += 3 * noise * r[1];
      r[2] += noise * r[0];
    }
    mass_ += last_unit_powers_[0][0];
    for (Wanted& wanted : wanted_) {
      double term = last_unit_powers_[wanted.exponents[setup_.K - 1]][wanted.exponents[setup_.K]];
      for (std::size_t i = 0; i + 1 < setup_.K; ++i) term *= powers_[i][wanted.exponents[i]];
      wanted.sum += term;
    }
    last_unit_powers_ = {};
  }

  const Setup& setup_;
  StopToken stop_;
  std::size_t count_;
  std::vector<Wanted> wanted_;
  std::vector<double> w_;
  Matrix L_;
  std::array<NormalRule, max_nested_fields> rules_;
  std::array<std::vector<double>, max_nested_fields> outputs_;
  std::array<std::array<double, 9>, max_nested_fields> powers_{};
  std::array<double, 5> residual_powers_{};
  std::array<std::array<double, 5>, 9> last_unit_powers_{};  ///< By the power of its output, and of r.
  double mass_ = 0;
  bool has_inner_rule_ = false;
  bool is_tabulated_ = false;
  RowTable table_;
  AlignedRows looked_up_;
};

}  // namespace

std::unique_ptr<ExampleRule> nested_examples(const Setup& setup, StopToken stop) {
  return std::make_unique<NestedExamples>(setup, stop);
}

}  // namespace etasweep::online
