// The runs that need only the ends of the spectrum of B: stability and the critical rate.
#include <algorithm>

#include "models/batch/engines/bisection.hpp"
#include "models/batch/engines/direct_set.hpp"
#include "models/batch/engines/lanczos.hpp"
#include "models/batch/engines/run.hpp"
#include "models/batch/engines/singular_modes.hpp"

namespace etasweep::batch {
namespace {

constexpr std::size_t rows_per_draw = 4096;

class SpectrumRun : public Run {
 public:
  bool advance(Budget& budget, Values& values, std::size_t row) final {
    if (!draw(budget) || !highest_.advance(squares_, budget)) return false;
    const double top = highest_.value();
    if (setup_.measure == MeasureKind::critical) {
      values.of("eta_c", row)[0] = setup_.critical_eta(top);
      return true;
    }
    const auto log_root = [&](double xi) {
      return Root(setup_.descent, xi, setup_.descent.margin(xi)).log_size;
    };
    double slowest = log_root(top);
    if (slowest < log_root(0)) {  // Otherwise no smaller eigenvalue can be slower.
      if (!lowest_.advance(squares_, budget)) return false;
      slowest = std::max(slowest, log_root(lowest_.value()));
    }
    values.of("rate", row)[0] = 2 * slowest;
    values.of("unstable", row)[0] = diverges(setup_.descent, top) ? 1 : 0;
    return true;
  }

  void transfer(Transfer& io) override { io(squares_, highest_, lowest_); }

 protected:
  explicit SpectrumRun(const RunSetup& setup)
      : setup_(setup),
        highest_(ExtremeEigenvalue::End::highest, std::min(setup.N, setup.P)),
        lowest_(ExtremeEigenvalue::End::lowest, std::min(setup.N, setup.P)) {}

  /// Fills squares_ with a matrix that has the non-zero spectrum of B.
  virtual bool draw(Budget& budget) = 0;

  const RunSetup& setup_;
  SquaredBidiagonal squares_;

 private:
  ExtremeEigenvalue highest_;
  ExtremeEigenvalue lowest_;
};

// The model of Dumitriu and Edelman (2002): with n <= m the sides of X, the diagonal is chi(m), chi(m - 1),
// ... and the entries above it are chi(n - 1), chi(n - 2), ...
class ReducedSpectrumRun final : public SpectrumRun {
 public:
  explicit ReducedSpectrumRun(const RunAddress& address)
      : SpectrumRun(address.setup), lengths_(setup_.key, address.run, Purpose::input_lengths) {}

  void transfer(Transfer& io) override {
    SpectrumRun::transfer(io);
    io(lengths_);
  }

 private:
  bool draw(Budget& budget) override {
    const auto [size, longer] = std::minmax(setup_.inputs, setup_.examples);
    const auto rows = static_cast<std::size_t>(rows_that_matter(setup_.measure, setup_.N, setup_.P));
    for (Vector* entries : {&squares_.diagonal, &squares_.above}) reserve_in_huge_pages(*entries, rows);
    for (std::size_t done = squares_.diagonal.size(); done < rows; done += rows_per_draw) {
      if (budget.spent()) return false;
      const std::size_t count = std::min(rows_per_draw, size - done);
      append(squares_.diagonal, count, longer - done);
      append(squares_.above, count, size - 1 - done);
      budget.spend(25 * static_cast<double>(count));
    }
    return true;
  }

  void append(Vector& entries, std::size_t count, std::size_t degrees) {
    entries.resize(entries.size() + count);
    const std::span<double> added = std::span(entries).last(count);
    falling_chi_squares(lengths_, static_cast<double>(degrees), added);
    const double scale = 1 / setup_.N;
    for (double& entry : added) entry *= scale;
  }

  RunStream lengths_;
};

class DirectSpectrumRun final : public SpectrumRun {
 public:
  explicit DirectSpectrumRun(const RunAddress& address)
      : SpectrumRun(address.setup), set_(setup_, address.run) {}

  void transfer(Transfer& io) override {
    SpectrumRun::transfer(io);
    io(set_, matrix_);
  }

 private:
  bool draw(Budget& budget) override {
    if (!squares_.diagonal.empty()) return true;
    if (!set_.draw(budget) || !set_.bidiagonalise(matrix_, budget)) return false;
    for (const double entry : matrix_.diagonal) squares_.diagonal.push_back(entry * entry);
    for (const double entry : matrix_.above) squares_.above.push_back(entry * entry);
    return true;
  }

  DirectSet set_;
  Bidiagonal matrix_;
};

class LanczosCriticalRun final : public Run {
 public:
  explicit LanczosCriticalRun(const RunAddress& address)
      : setup_(address.setup), set_(setup_, address.run), probe_(setup_.key, address.run, Purpose::probe) {}

  bool advance(Budget& budget, Values& values, std::size_t row) override {
    if (!set_.draw(budget) || !lanczos_.advance(set_.matrix(), probe_, budget)) return false;
    values.of("eta_c", row)[0] = setup_.critical_eta(lanczos_.top());
    return true;
  }

  void transfer(Transfer& io) override { io(set_, probe_, lanczos_); }

 private:
  const RunSetup& setup_;
  DirectSet set_;
  RunStream probe_;
  Lanczos lanczos_;
};

}  // namespace

// Without its first k rows, the matrix is the same model for sides n - k and m - k. Its edge of the spectrum
// has then receded by s = k (1/sqrt n ± 1/sqrt m)^(2/3) units of the Tracy-Widom law, with + at the top and -
// at the bottom. That law's tail, and the amplitude of the eigenvector at row k, both fall as exp(-2/3
// s^(3/2)). So at s = 40, even should the eigenvalue lie 10 units inside the edge, the rest matters by less
// than 1e-47.
double rows_that_matter(MeasureKind measure, double N, double P) {
  constexpr double units = 40;
  const auto [n, m] = std::minmax(N, P);
  const double rate = 1 / std::sqrt(n) + (measure == MeasureKind::critical ? 1 : -1) / std::sqrt(m);
  return std::min(n, rows_per_draw * std::ceil(units / std::cbrt(rate * rate) / rows_per_draw));
}

bool uses_lanczos(MeasureKind measure, double N, double P) {
  return measure == MeasureKind::critical && std::min(N, P) > 64;
}

std::unique_ptr<Run> make_spectrum_run(const RunAddress& address) {
  if (address.request.engine == Engine::reduced) return std::make_unique<ReducedSpectrumRun>(address);
  if (uses_lanczos(address.setup.measure, address.setup.N, address.setup.P))
    return std::make_unique<LanczosCriticalRun>(address);
  return std::make_unique<DirectSpectrumRun>(address);
}

}  // namespace etasweep::batch
