#include "models/sgd/theory/root.hpp"

#include <boost/math/tools/toms748_solve.hpp>

#include "core/error.hpp"

namespace etasweep::sgd {

double root_between(const std::function<double(double)>& f, Sample low, Sample high) {
  if (!(low.x < high.x)) return low.x;
  const auto checked = [&](double x) {
    require(std::isfinite(x), "a root is sought of a finite function");
    return f(x);
  };
  std::uintmax_t most_trials = 1000;
  const auto [from, to] = boost::math::tools::toms748_solve(
      checked, low.x, high.x, low.f, high.f, boost::math::tools::eps_tolerance<double>(49), most_trials);
  return (from + to) / 2;
}

}  // namespace etasweep::sgd
