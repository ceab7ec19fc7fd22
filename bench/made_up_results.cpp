#include "made_up_results.hpp"

#include <bit>
#include <random>

#include "store/journal.hpp"

std::string made_up_results(const etasweep::StudyHeader& study, const etasweep::Task& task,
                            const etasweep::TaskProgress& done) {
  using namespace etasweep;
  static std::mt19937_64 random;
  const Point point(study.schema(), task.values);
  std::string frames;
  if (done.theory_done != 0) {
    const std::vector<double> theory(study.theory_layout(point).size());
    append_record(frames, RecordKind::theory, Outcome<std::vector<double>>{task.plan, task.point, theory});
  }
  const Layout layout = study.run_layout(point);
  const double excess = std::log(point["eta"] * std::pow(1 + std::sqrt(point["alpha"]), 2) / 2);
  for (std::uint32_t begin = task.begin, end = begin + done.runs_done; begin < end;) {
    const std::uint32_t runs = std::min(std::bit_floor(end - begin), begin == 0 ? end : begin & -begin);
    const std::vector<double> zeros(layout.size());
    Block block{begin, begin + runs, std::vector<double>(layout.size(), runs), zeros, zeros};
    const double unstable =
        std::binomial_distribution<std::uint32_t>(runs, 1 / (1 + std::exp(-excess / 0.03)))(random);
    block.mean[layout["unstable"].offset] = unstable / runs;
    block.squares[layout["unstable"].offset] = unstable * (1 - unstable / runs);
    append_record(frames, RecordKind::block, Outcome<Block>{task.plan, task.point, std::move(block)});
    begin += runs;
  }
  return frames;
}
