// The parser of --where. An input must be refused as bad input, or give a condition of well-formed intervals.
#include "core/error.hpp"
#include "query/condition.hpp"
#include "target.hpp"

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace etasweep;
  const std::string text(data, data + size);
  for (const bool words_only : {false, true}) {
    try {
      const query::Condition condition = query::parse_condition(
          text, {.words = {{"slow", 1}, {"fast", 0}, {"random", not_a_number}}, .words_only = words_only});
      require(!query::condition_name(text).empty() && !condition.intervals.empty(),
              "a condition has a name and values");
      for (const query::Interval& interval : condition.intervals) {
        require(interval.is_value() || interval.low <= interval.high, "an interval is in order");
        require(interval.low_excluded || interval.high_excluded ||
                    condition.holds(interval.low) != condition.negated,
                "a closed interval holds its end");
      }
    } catch (const InputError&) {
      continue;
    }
  }
  return 0;
}
