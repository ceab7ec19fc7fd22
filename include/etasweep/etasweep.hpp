// etasweep for C++ programs: the theory and the simulation engines of any model, at one point.
//
// Models, measures, parameters and columns have the names that job files and archives give them, and the
// same setup gives the same bits as "etasweep run". Every function computes on the calling thread, and may
// be called from several threads at once. A setup that a job file could not have throws
// std::invalid_argument, which names every problem; a computation that fails throws std::runtime_error.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#pragma GCC visibility push(default)

namespace etasweep {
inline namespace v1 {

/// A parameter's value: a number, or a word such as "tanh" or "fast".
struct Value : std::variant<double, std::string> {
  Value(double number = 0) : variant(number) {}
  Value(std::string word) : variant(std::move(word)) {}
  template <std::size_t size>
  Value(const char (&word)[size]) : variant(std::string(word)) {}
};

/// Numbers over any number of axes, with the last index running fastest. A single number has no axes.
struct Array {
  std::vector<std::size_t> shape;
  std::vector<double> values;
};

/// A job with a single point.
struct Setup {
  std::string model;                          ///< "batch" or "online".
  std::string measure;                        ///< "curve", "stability", "critical" and so on.
  std::map<std::string, Value> params = {};   ///< Those left out have their defaults.
  std::vector<double> times = {};             ///< For a curve: t, or alpha for the on-line model.
  std::map<std::string, Array> network = {};  ///< Whole vectors and matrices.
  std::uint64_t seed = 0;
  std::string engine = "auto";  ///< Or "reduced" or "direct".
  std::vector<std::string> keep = {};
  std::vector<std::string> paired = {};
};

/// Arrays by name. The results of a curve have an axis for the time, and hold its values, sorted and without
/// repeats, under the time's own name. NaN means not defined.
using Results = std::map<std::string, Array>;

/// The theory's columns, such as "eg_theory".
Results theory(const Setup& setup);

/// The statistics of runs 0 to runs - 1, such as "eg_mean", "eg_sem" and "diverged".
Results ensemble(const Setup& setup, std::uint32_t runs);

/// What each of `runs` runs gave, such as "eg", with the run as the first axis. A run's values depend on its
/// number alone, so threads can share an ensemble out by `first_run`.
Results simulate(const Setup& setup, std::uint32_t runs, std::uint32_t first_run = 0);

/// The names of the models, each with the names of its measures.
std::map<std::string, std::vector<std::string>> models();

/// The library's version, such as "1.0.0".
std::string version();

}  // namespace v1
}  // namespace etasweep

#pragma GCC visibility pop
