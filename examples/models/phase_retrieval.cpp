// On-line descent on the sphere for phase retrieval: the teacher's output is (w*·x)², which hides the sign of
// its field. A random start has an overlap m of about 1/√N, and so escapes only after some N·ln N examples.
#include <cmath>
#include <etasweep/model.hpp>
#include <numeric>
#include <vector>

namespace phase_retrieval {

class Training final : public etasweep::Resumable {
 public:
  explicit Training(etasweep::Run& run) : eta_(run["eta"]), w_(size_of(run)), x_(w_.size()) {
    run.random(1).normals(w_);
    normalise();
  }

  bool advance(etasweep::Run& run) override {
    const auto N = static_cast<double>(w_.size());
    const double due = std::round(run.times()[recorded_] * N);
    etasweep::Random& inputs = run.random();
    for (double work = 0; examples_ < due && work < 1e6; work += N) {
      inputs.normals(x_);
      step();
    }
    if (examples_ < due) return false;
    const double m2 = w_[0] * w_[0];  // By symmetry, the teacher may point along the first axis.
    run.curve("m2")[recorded_] = m2;
    if (++recorded_ < run.times().size()) return false;
    run.set("retrieved", m2 > 0.5 ? 1 : 0);
    return true;
  }

  void transfer(etasweep::State& state) override { state(w_, examples_, recorded_); }

 private:
  static std::size_t size_of(const etasweep::Run& run) {
    if (run["N"] < 2) throw std::invalid_argument("N must be at least 2");
    return static_cast<std::size_t>(run["N"]);
  }

  /// Down the gradient of (h² − h*²)²/4, at the rate eta/N.
  void step() {
    const double h = std::inner_product(w_.begin(), w_.end(), x_.begin(), 0.0);
    const double factor = eta_ / static_cast<double>(w_.size()) * (x_[0] * x_[0] - h * h) * h;
    for (std::size_t i = 0; i < w_.size(); ++i) w_[i] += factor * (x_[i] - h * w_[i]);
    normalise();
    ++examples_;
  }

  void normalise() {
    const double scale = 1 / std::sqrt(std::inner_product(w_.begin(), w_.end(), w_.begin(), 0.0));
    for (double& weight : w_) weight *= scale;
  }

  double eta_;
  std::vector<double> w_;
  std::vector<double> x_;
  double examples_ = 0;
  std::size_t recorded_ = 0;
};

}  // namespace phase_retrieval

ETASWEEP_MODEL({.description = "on-line phase retrieval on the sphere",
                .parameters = {{"eta", etasweep::Required::real, "learning rate"},
                               {"N", 100, "number of inputs"}},
                .quantities = {{"retrieved", "whether the overlap squared has passed one half"}},
                .curves = {{"m2", "squared overlap with the teacher, after t examples for each input"}},
                .start = etasweep::resumable<phase_retrieval::Training>})
