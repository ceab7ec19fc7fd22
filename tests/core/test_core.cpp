#include <algorithm>
#include <bit>
#include <numeric>
#include <random>

#include "core/point.hpp"
#include "core/point_table.hpp"
#include "core/statistics.hpp"
#include "core/text.hpp"
#include "support/catch.hpp"

using namespace etasweep;

namespace {

std::vector<double> sample_values(std::size_t count, std::mt19937_64& random) {
  std::vector<double> values(count);
  for (double& value : values)
    value = random() % 7 == 0 ? not_a_number : 1e6 + static_cast<double>(random() >> 11) * 0x1p-53;
  return values;
}

RunTree tree_of(const std::vector<double>& values, std::size_t begin, std::size_t end) {
  RunTree tree;
  for (std::size_t run = begin; run < end; ++run)
    tree.add_run(static_cast<std::uint32_t>(run), {&values[run], 1}, true);
  return tree;
}

Block block_of(const std::vector<double>& values) { return tree_of(values, 0, values.size()).fold(); }

}  // namespace

TEST_CASE("moments match a two-pass sum, far from zero and with gaps") {
  std::mt19937_64 random(1);
  std::vector<double> values = sample_values(1001, random);
  const Block block = block_of(values);
  std::erase_if(values, [](double value) { return std::isnan(value); });
  const auto n = static_cast<long double>(values.size());
  const long double mean = std::accumulate(values.begin(), values.end(), 0.0L) / n;
  long double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  CHECK(block.count[0] == static_cast<double>(n));
  CHECK_THAT(block.mean_at(0), WithinRel(static_cast<double>(mean), 1e-15));
  CHECK_THAT(block.sem_at(0), WithinRel(static_cast<double>(std::sqrt(squares / (n * (n - 1)))), 1e-9));
}

TEST_CASE("however the runs are cut up, the tree gives the same bits") {
  std::mt19937_64 random(2);
  for (int trial = 0; trial < 200; ++trial) {
    const std::vector<double> values = sample_values(1 + random() % 300, random);
    RunTree joined;
    for (std::size_t begin = 0, end = 0; begin < values.size(); begin = end) {
      end = std::min(values.size(), begin + 1 + random() % 90);
      RunTree part = tree_of(values, begin, end);
      if (end == values.size() && begin % std::bit_ceil(end - begin) == 0) joined.add(part.fold());
      for (Block& block : part.take_blocks()) joined.add(std::move(block));
    }
    const bool same = to_bytes(joined.fold()) == to_bytes(block_of(values));
    REQUIRE(same);
  }
}

TEST_CASE("statistics of none, of one, and of infinite values") {
  CHECK(std::isnan(block_of({not_a_number, not_a_number}).mean_at(0)));
  CHECK(block_of({not_a_number, 3}).mean_at(0) == 3);
  CHECK(std::isnan(block_of({not_a_number, 3}).sem_at(0)));
  CHECK(block_of({infinity, 1, infinity, not_a_number}).mean_at(0) == infinity);
  CHECK(std::isnan(block_of({infinity, 1}).sem_at(0)));
  CHECK(block_of({5, not_a_number, 1, 2}).median_at(0) == 2);
  CHECK(block_of({5, 1, 2, 4}).median_at(0) == 3);
}

TEST_CASE("a table sorts its rows, NaN first, and drops repeats") {
  PointTable table(2);
  for (const auto& row : {std::vector{2.0, 1.0}, {-0.0, 1.0}, {2.0, not_a_number}, {0.0, 1.0}})
    table.add(row);
  CHECK(table.sort_unique() == std::vector<std::uint32_t>{2, 0, 1, 0});
  table = from_bytes<PointTable>(to_bytes(table));
  table.add(std::vector{3.0, 1.0});
  REQUIRE(table.size() == 4);
  CHECK(table.levels(0) == std::vector{0.0, 2.0, 3.0});
  CHECK(std::isnan(table.at(1, 1)));
}

TEST_CASE("identities and stream keys are fixed for good") {
  std::vector<Parameter> schema = {{.name = "K", .default_value = 1},
                                   {.name = "M", .default_from = "K"},
                                   {.name = "eta"},
                                   {.name = "threshold", .default_value = 1, .readout_only = true}};
  const Hash128 key = Point(schema, {2, 2, 0.1, 1}).stream_key(7, {});
  CHECK(key.hex() == "bcbd943ed7112be971f17f0e7a07a801");
  CHECK(Point(schema, {2, 2, 0.1, 5}).identity() == "K=2 eta=0.1 threshold=5");
  CHECK(Point(schema, {2, 2, 0.1, 5}).stream_key(7, {}) == key);
  CHECK(Point(schema, {2, 1, 0.1, 1}).stream_key(7, {}) != key);
  CHECK(Point(schema, {2, 2, 0.1, 1}).stream_key(8, {}) != key);
  CHECK(Point(schema, {2, 2, 0.1, 1}).stream_key(7, {"eta"}) ==
        Point(schema, {2, 2, 9, 1}).stream_key(7, {"eta"}));
  schema.push_back({.name = "added_later", .default_value = 3});
  CHECK(Point(schema, {2, 2, 0.1, 1, 3}).stream_key(7, {}) == key);
}

TEST_CASE("bytes that end early or claim a huge length are refused") {
  const std::string bytes = to_bytes(std::vector<std::string>{"one", "two"});
  CHECK(from_bytes<std::vector<std::string>>(bytes).at(1) == "two");
  CHECK_THROWS_AS(from_bytes<std::vector<std::string>>(bytes.substr(0, bytes.size() - 1)), IoError);
  CHECK_THROWS_AS(from_bytes<std::vector<double>>(std::string(8, '\x7f')), IoError);
}

TEST_CASE("numbers and words as text") {
  CHECK(parse_number("1e4") == 10000);
  CHECK(parse_number("010") == 10);
  CHECK(parse_number("-.Inf") == -infinity);
  for (const char* text : {"", "0,5", "1e", "--1", "0x10", "1e999"}) CHECK_FALSE(parse_number(text));
  CHECK(format_number(0.1 + 0.2) == "0.30000000000000004");
  CHECK(suggestion("etta", {"alpha", "eta"}) == "; did you mean 'eta'?");
  CHECK(suggestion("zebra", {"alpha", "eta"}).empty());
  CHECK(shell_command({"run", "it's a.yaml", ""}) == R"(run 'it'\''s a.yaml' '')");
}
