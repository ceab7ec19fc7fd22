#include "models/mlp/engine/descent.hpp"

#include <cmath>

namespace etasweep::mlp {
namespace {

std::size_t most_rows(const RunSetup& setup) {
  const double rows = std::max({setup.batches.size, setup.measured_examples(), setup.test_examples});
  return std::min(setup.pass_rows, static_cast<std::size_t>(rows));
}

// What the scaling puts on the rate of a layer. It keeps the change of the outputs in a step, and under rich
// scaling that of the hidden fields too, from depending on K (Yang and Hu 2021).
double rate_factor(const Setup& setup, std::size_t layer) {
  if (setup.optimizer.is_linear()) return std::pow(setup.K, setup.scaling);
  const bool is_square = layer > 0 && layer < setup.depth;
  return std::pow(setup.K, (setup.scaling - (is_square ? 2 : 1)) / 2);
}

}  // namespace

// The optimisers are defined on W but work on V = c W. So rates get a factor c, and the decay 1/c.
Descent::Descent(const RunSetup& setup, const ExampleSets& sets, std::uint32_t run, double eta)
    : setup_(setup),
      schedule_(setup.request.point),
      passes_(setup, setup.network, most_rows(setup)),
      random_start_(setup.key, run, Purpose::start),
      batches_(setup, sets, run) {
  for (std::size_t l = 0; l <= setup.depth; ++l) {
    const Layer& layer = setup.network.layers[l];
    const double factor = rate_factor(setup, l);
    training::OptimizerSettings settings = setup.optimizer;
    settings.weight_decay /= layer.factor * (settings.is_linear() ? factor : 1);
    const double rate = l == setup.depth && !std::isnan(setup.eta_w) ? setup.eta_w : eta;
    updates_.push_back({{settings, layer.size()}, rate * factor * layer.factor});
  }
}

bool Descent::start(Budget& budget) {
  std::vector<double> deviations;
  for (const Layer& layer : setup_.network.layers) deviations.push_back(setup_.init_scale * layer.factor);
  if (!random_start_.advance(setup_.network, deviations, weights_, budget)) return false;
  put_given_weights(setup_, setup_.network, weights_);
  gradient_.resize(weights_.size());
  batch_size_ = batches_.next();
  return true;
}

bool Descent::try_batch(Budget& budget) {
  const double cost = setup_.work.gradient + (setup_.source == Source::fresh ? setup_.work.draw : 0);
  while (batch_done_ < batch_size_) {
    if (budget.spent()) return false;
    const std::size_t count = std::min(passes_.rows(), batch_size_ - batch_done_);
    passes_.add_gradient(weights_, batches_.part(batch_done_, count), batch_done_ == 0, tally_, gradient_);
    batch_done_ += count;
    budget.spend(static_cast<double>(count) * cost);
  }
  const double loss = tally_.loss / static_cast<double>(batch_size_);
  if (steps_ == 0) first_loss_ = loss;
  peak_loss_ = std::max(peak_loss_, loss);
  has_diverged_ = !std::isfinite(loss) || loss > 1e12 * std::max(1.0, first_loss_);
  return true;
}

void Descent::update() {
  const double schedule = schedule_(steps_);
  for (std::size_t l = 0; l < updates_.size(); ++l) {
    const Layer& layer = setup_.network.layers[l];
    updates_[l].optimizer.step(layer.span(weights_), layer.span(gradient_).data(),
                               schedule * updates_[l].rate, layer.factor / static_cast<double>(batch_size_));
  }
  ++steps_;
  tally_ = {};
  batch_size_ = batches_.next();
  batch_done_ = 0;
}

bool Descent::advance_to(double t, Budget& budget) {
  if (gradient_.empty() && !start(budget)) return false;
  while (try_batch(budget)) {
    if (steps_ >= t || has_diverged_) return true;
    update();
    budget.spend(setup_.work.update);
  }
  return false;
}

void Descent::transfer(Transfer& io) {
  io(random_start_, batches_, weights_, gradient_, tally_, batch_size_, batch_done_, steps_, first_loss_,
     peak_loss_, has_diverged_);
  for (LayerUpdate& layer : updates_) io(layer.optimizer);
}

}  // namespace etasweep::mlp
