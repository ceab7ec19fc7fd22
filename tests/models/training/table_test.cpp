#include <sys/wait.h>
#include <unistd.h>

#include <fstream>

#include "archive/hdf5.hpp"
#include "data/host_array.hpp"
#include "data/table.hpp"
#include "support/catch.hpp"
#include "support/scratch_folder.hpp"

namespace etasweep::data {
namespace {

using namespace std::string_literals;

std::vector<double> numbers_in(const std::string& path) {
  std::vector<double> numbers;
  read_table(path,
             [&](std::span<const double> row) { numbers.insert(numbers.end(), row.begin(), row.end()); });
  return numbers;
}

std::vector<double> numbers_of(const std::string& content) {
  const testing::ScratchFolder folder;
  std::ofstream(folder / "table", std::ios::binary) << content;
  return numbers_in(folder / "table");
}

std::string refusal_of(const std::string& content) {
  try {
    numbers_of(content);
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

std::string npy_file(const std::string& dictionary, const std::string& entries) {
  return "\x93NUMPY\1\0"s + static_cast<char>(dictionary.size()) + '\0' + dictionary + entries;
}

TEST_CASE("a table as people save it gives its numbers") {
  const std::vector<double> expected = {1.5, -2, 3, 0.25, 1e-3, 6};
  const char* const forms[] = {
      "1.5,-2,3\n0.25,1e-3,6\n",
      "a,b,y\n1.5,-2,3\n0.25,1e-3,6",
      "\uFEFF1.5,-2,3\r\n0.25,1e-3,6\r\n",
      "a,b,y\r1.5,-2,3\r0.25,1e-3,6\r",
      "a\tb\ty\n1.5\t-2\t3\n0.25\t1E-03\t+6\n",
      "a;b;y\n1.5;-2;3\n0.25;0.001;6\n",
      "sep=;\na;b;y\n1,5;-2;3\n0,25;0,001;6\n",
      "\"a, b\",\"c \"\"d\"\"\",\"y\"\n\"1.5\",\"-2\",\"3\"\n\".25\", \"0.001\" ,\"6.\"\n",
      "a,b,y\n\"1,5\",-2,3\n\"0,25\",\"0,001\",6\n",
      "\n\na,b,y\n,,\n1.5, \u22122, 3\n\n0.25, 1e-3, 6\n,,\n",
      "Measurements of 2024\n\na,b,y\n1.5,-2,3\n0.25,1e-3,6\n",
      "Measurements,,\nSaved,today,\na,b,y\n1.5,-2,3\n0.25,1e-3,6\n",
      "Run, 12\n1.5,-2,3\n0.25,1e-3,6\n",
      "a,b,y,\n1.5,-2,3,\n0.25,1e-3,6,\n",
      ",a,b,y\n0,1.5,-2,3\n1,0.25,1e-3,6\n",
      ",0,1,2\n0,1.5,-2,3\n1,0.25,1e-3,6\n",
      "0,1,y\n1.5,-2,3\n0.25,1e-3,6\n",
      "ID,a,b,y\np7,1.5,-2,3\np9,0.25,1e-3,6\n",
      "\"a\" \"b\" \"y\"\n\"1\" 1.5 -2 3\n\"2\" 0.25 1e-3 6\n",
      "# made by a script\n# a b y\n  1.5   -2  3\n 0.25 1e-3  6\n",
  };
  for (const char* const form : forms) {
    INFO(form);
    CHECK(numbers_of(form) == expected);
  }
}

TEST_CASE("a column that counts the rows is an input if it has an input's name") {
  const std::string rows = "1,7,7\n2,7,7\n3,7,7\n4,7,7\n5,7,7\n";
  CHECK(numbers_of("PassengerId,a,y\n" + rows).size() == 10);
  CHECK(numbers_of("day,a,y\n" + rows).size() == 15);
}

TEST_CASE("a table that cannot be used is refused with its place") {
  const std::pair<std::string, std::string> cases[] = {
      {"a,b,y\n1,2,3\n4,,6\n", "row 2 (line 3), column 2 ('b') is empty"},
      {"a,b,y\n1,2,3\n4,5,\n", "row 2 (line 3), column 3 ('y') is empty"},
      {"1,2,\n4,5,6\n7,8,9\n", "row 1 (line 1), column 3 is empty"},
      {",2,3\n4,5,6\n", "row 1 (line 1), column 1 is empty"},
      {"1,2,3\n4,NaN,6\n", "row 2 (line 2), column 2 is 'NaN'; fill in"},
      {"NA,NA,NA\n4,5,6\n", "row 1 (line 1), column 1 is 'NA'"},
      {"1,2,3\n4,inf,6\n", "column 2 is 'inf', which is not a finite number"},
      {"red,2,3\n4,5,6\n", "row 1 (line 1), column 1 is 'red'"},
      {"0,1.5,cat\n4,5,dog\n", "row 1 (line 1), column 3 is 'cat'"},
      {"0,1,cat\n4,5,dog\n", "column 3"},
      {"a,b,y\nm,kg,s\n1,2,3\n", "row 1 (line 2), column 1 ('a') is 'm'"},
      {"a,b,y\n1,2,3\n\n4,5\n", "row 2 (line 4) has 2 cells, but the table has 3 columns"},
      {"1,2\n4,5,6\n7,8,9\n", "row 1 (line 1) has 2 cells"},
      {"a,b,y\n1,2,3\n4,5,6,7\n", "row 2 (line 3) has 4 cells"},
      {",a,y\n0,1,2\n1,3,4\nTotal,4,6\n", "is 'Total', but the rows above it are numbered"},
      {"a;y\n1,234;2\n5,678;3\n", "whose comma may mark decimals or thousands"},
      {"a;y\n1,5;2\n1.234;3\n", "one decimal mark"},
      {"0,1,2\n0.5,0.1,3\n", "line 1 counts 0, 1, 2"},
      {"1,7,7\n2,7,7\n3,7,7\n4,7,7\n5,7,7\n", "column 1 counts the rows"},
      {"1\n2\n", "only one column"},
      {"a,b,y\n", "no rows of numbers"},
      {"", "no rows of numbers"},
      {"\xFF\xFE"
       "1\0,\0"s,
       "UTF-16"},
      {"PK\3\4", "zip archive"},
      {npy_file("{'descr': '<f8', 'fortran_order': False, 'shape': (3,), }", ""), "has the shape (3,)"},
      {npy_file("{'descr': '|O', 'fortran_order': False, 'shape': (3, 2), }", ""), "astype(float)"},
      {npy_file("{'descr': '<f8', 'fortran_order': False, 'shape': (3, 2), }", "1234"), "ends too early"},
      {npy_file("{'descr': '<f8', 'fortran_order': False, 'shape': (1000000000000, 785), }", ""),
       "of memory"},
      {npy_file("{'descr': '<f2', 'fortran_order': False, 'shape': (1, 2), }", "\0\0\0\x7E"s),
       "row 1, column 2 is nan"},
  };
  for (const auto& [content, message] : cases) {
    const std::string refusal = refusal_of(content);
    INFO(content << " gives " << refusal);
    CHECK(refusal.find(message) != std::string::npos);
  }
}

TEST_CASE("the same numbers have the same digest in every format, and other numbers another") {
  const testing::ScratchFolder folder;
  const auto digest = [&](const std::string& name, const std::string& content) {
    std::ofstream(folder / name, std::ios::binary) << content;
    return digest_of(folder / name);
  };
  const std::uint64_t expected = digest("a.csv", "p,q,y\n1,2,-3\n4,0,6\n");
  CHECK(digest("b.tsv", "1.0\t2\t-3\n4\t-0.0\t6\n") == expected);
  CHECK(digest("c.npy", npy_file("{'descr': '|i1', 'fortran_order': False, 'shape': (2, 3), }",
                                 "\1\2\xFD\4\0\6"s)) == expected);
  CHECK(digest("d.npy", npy_file("{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3), }",
                                 "\0\1\0\4\0\2\0\0\xFF\xFD\0\6"s)) == expected);
  {
    const h5::File file = h5::File::create(folder / "e.h5");
    file.create_dataset("X", h5::Type::float64, {2, 2}).write(0, std::vector<double>{1, 2, 4, 0});
    file.create_dataset("y", h5::Type::int32, {2}).write(0, std::vector<double>{-3, 6});
  }
  CHECK(digest_of(folder / "e.h5") == expected);
  CHECK(digest("f.csv", "1,2\n-3,4\n0,6\n") != expected);
  CHECK(digest("g.csv", "4,0,6\n1,2,-3\n") != expected);
  CHECK(digest("a.csv", "p,q,y\n1,2,-3\n4,0,6.5\n") != expected);
}

TEST_CASE("a second process finds a host's array, which goes with its last user") {
  const testing::ScratchFolder folder;
  const Hash128 identity = hash128(folder / "array");
  const auto filled_with = [&](double value) {
    return HostArray(identity, 1000, [&](std::span<double> values) { values[999] = value; });
  };
  {
    const HostArray first = filled_with(1);
    const pid_t child = ::fork();
    if (child == 0) ::_exit(static_cast<int>(filled_with(2).values()[999]));
    int status = 0;
    ::waitpid(child, &status, 0);
    CHECK(WEXITSTATUS(status) == 1);
  }
  CHECK(filled_with(3).values()[999] == 3);
}

}  // namespace
}  // namespace etasweep::data
