#include "models/online/theory/weight_moments.hpp"

#include <algorithm>
#include <cmath>

#include "numerics/linear_solver.hpp"
#include "numerics/semidefinite.hpp"

namespace etasweep::online {
namespace {

/// The mean of a monomial of independent standard normals.
double normal_moment(Monomial monomial) {
  double moment = 1;
  for (unsigned factor = 0; factor < monomial.degree(); factor += 2) {
    if (factor + 1 == monomial.degree() || monomial[factor] != monomial[factor + 1]) return 0;
    if (factor > 0 && monomial[factor] == monomial[factor - 1]) moment *= 3;
  }
  return moment;
}

}  // namespace

MomentEquations::MomentEquations(const Setup& setup, StopToken stop)
    : setup_(setup), stop_(stop), K_(setup.K) {
  for (unsigned p = 0; p <= 4; ++p) {
    of_z_[p] = monomials(K_ + 1, p);
    for (const Monomial monomial : of_z_[p]) {
      double multiplicity = std::tgamma(p + 1) * ((p - monomial.exponent(K_)) % 2 == 0 ? 1 : -1);
      for (std::size_t i = 0; i <= K_; ++i) multiplicity /= std::tgamma(monomial.exponent(i) + 1);
      multiplicities_[p].push_back(multiplicity);
    }
    const auto add_ranks = [&](std::span<const Monomial> firsts, std::vector<std::uint32_t>& ranks) {
      for (const Monomial first : firsts) {
        stop.poll();
        for (const Monomial second : of_z_[p])
          ranks.push_back(static_cast<std::uint32_t>((first * second).rank()));
      }
    };
    add_ranks(monomials(K_, p), joined_[p]);
    add_ranks(monomials(K_ + 1, 1), raised_[p]);
  }
}

// Each subset of the factors takes the term η g (h·z), and the others the rest of the step.
void MomentEquations::add_row(Monomial product, const ExampleMoments& example, std::span<const double> mean,
                              std::span<double> row) {
  const unsigned degree = product.degree();
  const double decay = setup_.eta_w * setup_.weight_decay_w;
  for (unsigned subset = 0; subset < 1U << degree; ++subset) {
    Monomial stepped;
    for (unsigned factor = 0; factor < degree; ++factor) {
      if ((subset >> factor & 1U) != 0) stepped = stepped * Monomial::variable(product[factor]);
    }
    unsigned p = stepped.degree();
    const double scale = std::pow(setup_.eta_w, p);
    const std::uint32_t* const ranks = &joined_[p][stepped.rank() * of_z_[p].size()];
    term_.resize(of_z_[p].size());
    for (std::size_t j = 0; j < term_.size(); ++j)
      term_[j] = scale * multiplicities_[p][j] * example[p][ranks[j]];

    for (unsigned factor = 0; factor < degree; ++factor) {
      if ((subset >> factor & 1U) != 0) continue;
      const std::size_t i = product[factor];
      next_term_.assign(of_z_[p + 1].size(), 0);
      for (std::size_t j = 0; j < term_.size(); ++j) {
        next_term_[raised_[p][i * term_.size() + j]] += (1 - decay) * term_[j];
        next_term_[raised_[p][K_ * term_.size() + j]] -= decay * mean[i] * term_[j];
      }
      term_.swap(next_term_);
      ++p;
    }
    if (subset == 0) {  // Less the moment itself, which for small η all but cancels it.
      double change = 0;
      for (unsigned factor = 0; factor < degree; ++factor) change -= decay * (1 + change);
      term_[product.rank()] = change;
    }
    for (std::size_t j = 0; j < row.size(); ++j) row[j] += term_[j];
  }
}

bool MomentEquations::is_a_law(unsigned degree, std::span<const double> moments) const {
  const std::vector<Monomial> halves = monomials(K_, degree / 2);
  Matrix products(halves.size(), halves.size());
  for (std::size_t i = 0; i < halves.size(); ++i) {
    for (std::size_t k = 0; k < halves.size(); ++k) products(i, k) = moments[(halves[i] * halves[k]).rank()];
  }
  return is_semidefinite(products);
}

bool MomentEquations::solve(unsigned degree, const ExampleMoments& example, std::span<const double> mean,
                            std::vector<double>& moments) {
  // The monomials without z_K come first, and the others are those of the degree before.
  const std::size_t size = monomial_count(K_, degree);
  Matrix loss(size, size);
  std::vector<double> gain(size);
  std::vector<double> row(of_z_[degree].size());
  for (std::size_t j = 0; j < size; ++j) {
    stop_.poll();
    std::ranges::fill(row, 0);
    add_row(of_z_[degree][j], example, mean, row);
    std::transform(row.data(), row.data() + size, &loss(j, 0), std::negate<>());
    for (std::size_t l = 0; l < moments.size(); ++l) gain[j] += row[size + l] * moments[l];
  }
  const LinearSolver solver(std::move(loss));
  if (degree % 2 == 0) {
    // A step takes laws to laws. So it contracts just if a steady inflow of a normal law adds up to a law.
    std::vector<double> sum(size);
    std::transform(of_z_[degree].data(), of_z_[degree].data() + size, sum.begin(), normal_moment);
    solver.solve(sum);
    if (!is_a_law(degree, sum)) return false;
  }
  solver.solve(gain);
  moments.insert(moments.begin(), gain.begin(), gain.end());
  return true;
}

}  // namespace etasweep::online
