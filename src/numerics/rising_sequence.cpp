#include "numerics/rising_sequence.hpp"

#include <algorithm>
#include <cmath>

#include "numerics/lagrange.hpp"

namespace etasweep {

void RisingSequence::add(double term) {
  constexpr std::size_t most_terms = 6;
  if (terms_.size() == most_terms) terms_.erase(terms_.begin());
  terms_.push_back(term);
  if (terms_.size() < 3) return;
  std::vector<double> rises(terms_.size() - 1);
  for (std::size_t k = 0; k < rises.size(); ++k) rises[k] = terms_[k + 1] - terms_[k];
  if (!(rises.back() > 0 && rises.back() < 0.9 * rises.end()[-2])) {
    terms_.erase(terms_.begin(), terms_.end() - 2);
    estimates_.clear();
    rests_.clear();
    return;
  }
  double rest = 0;
  for (std::size_t k = 0; k < rises.size(); ++k) rest += lagrange_weight(rises, k, 0) * (terms_[k] - term);
  estimates_.push_back(term + rest);
  rests_.push_back(rest);
}

std::optional<double> RisingSequence::limit() const {
  return estimates_.size() < 2 ? std::nullopt : std::optional(estimates_[best()]);
}

bool RisingSequence::is_converging() const { return limit() && error(best()) < 0.2 * rests_[best()]; }

bool RisingSequence::is_final() const {
  return limit() && error(best()) < (best() + 1 < estimates_.size() ? 1e-4 : 1e-6);
}

// Two estimates may agree by chance, so the next one has its say too.
double RisingSequence::error(std::size_t k) const {
  const double change = std::abs(estimates_[k] - estimates_[k - 1]);
  return k + 1 < estimates_.size() ? std::max(change, std::abs(estimates_[k + 1] - estimates_[k]))
                                   : 2 * change;
}

std::size_t RisingSequence::best() const {
  std::size_t best = 1;
  for (std::size_t k = 2; k < estimates_.size(); ++k) best = error(k) < error(best) ? k : best;
  return best;
}

}  // namespace etasweep
