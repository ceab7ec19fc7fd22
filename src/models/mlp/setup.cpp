#include "models/mlp/setup.hpp"

#include <cmath>

#include "models/study.hpp"

namespace etasweep::mlp {

Setup::Setup(const Request& request)
    : Training(request),
      is_curve(request.study.measure == "curve"),
      K(request.point["K"]),
      depth(static_cast<std::size_t>(request.point["depth"])),
      activation(&activation_named(request.point.text("activation"))),
      scaling(request.point["scaling"]),
      init_scale(request.point["init_scale"]),
      eta_w(request.point["eta_w"]),
      last_time(is_curve ? request.study.times.back() : request.point["t_max"]),
      common_w0(request.point["w0"]),
      W0(request.network_array("W0")),
      W0_deep(request.network_array("W0_deep")),
      w0(request.network_array("w0")) {
  if (W0 && std::isnan(K)) K = static_cast<double>(W0->rows);
  if (request.point.choice("loss") == "cross_entropy") classes = classes_of(request.point);
  if (law && (is_curve || source == Source::fresh)) test_examples = request.point["test_size"];
}

double Setup::edge_rate(double sharpness) const {
  return sharpness <= 0 ? infinity : 2 * (1 + optimizer.momentum) / sharpness;
}

}  // namespace etasweep::mlp
