// A model of your own in C++. Build it with etasweep_add_model(NAME SOURCE...), and give NAME.so as a job's
// model.
//
//   void simulate(etasweep::Run& run) { run.set("x", run["sigma"] * run.random().normal()); }
//   ETASWEEP_MODEL({.parameters = {{"sigma", 1.0}}, .quantities = {{"x", "one draw"}}, .simulate = simulate})
//
// The library links nothing of etasweep's. Only the two C tables cross its boundary, so it may come from
// another compiler, or be written in C against them. They are only ever appended to, under a higher version.
#pragma once

#include <array>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#define ETASWEEP_MODEL_VERSION 1

extern "C" {

/// What etasweep gives a model. A function that takes a name returns null for an undeclared one.
struct etasweep_host {
  void* context;
  const double* times;
  std::size_t time_count;
  const double* (*number)(void* context, const char* parameter);
  const char* (*text)(void* context, const char* parameter);
  double* (*result)(void* context, const char* quantity, std::size_t* count);
  void (*normals)(void* context, std::uint32_t stream, double* out, std::size_t count);
  void (*uniforms)(void* context, std::uint32_t stream, double* out, std::size_t count);
  void (*note)(void* context, const char* reason);
  void (*fail)(void* context, const char* reason);
  int (*transfer)(void* context, void* data, std::size_t size);  ///< Saves or restores; 0 if it cannot.
};

/// What the library's function `etasweep_model_table` points to.
struct etasweep_model {
  std::uint32_t version;
  const char* declaration;  ///< The lines of the protocol for executables, each with its end.
  void (*theory)(const etasweep_host* host);
  void* (*start)(const etasweep_host* host);
  int (*advance)(void* run);  ///< 0 while there is more to do.
  void (*transfer)(void* run, int is_restoring);
  void (*destroy)(void* run);
};
}

namespace etasweep {
inline namespace model_v1 {

/// Saves or restores, whichever is wanted: `void transfer(etasweep::State& state) { state(step, weights); }`.
class State {
 public:
  explicit State(const etasweep_host& host) : host_(host) {}

  /// Takes trivially copyable values, and vectors and strings of what it takes.
  template <class... Values>
  void operator()(Values&... values) {
    (one(values), ...);
  }

 private:
  void raw(void* data, std::size_t size) {
    if (host_.transfer(host_.context, data, size) == 0)
      throw std::runtime_error("the saved state ends too early");
  }

  template <class T>
  void one(T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      raw(&value, sizeof value);
    } else {
      std::uint64_t count = value.size();
      one(count);
      value.resize(count);
      for (auto& item : value) one(item);
    }
  }

  const etasweep_host& host_;
};

/// A stream of random numbers, addressed by the job's seed, the point, the run and the stream's number.
class Random {
 public:
  Random(const etasweep_host& host, std::uint32_t stream) : host_(host), stream_(stream) {}

  void normals(std::span<double> out) { host_.normals(host_.context, stream_, out.data(), out.size()); }

  /// In the open interval (0, 1).
  void uniforms(std::span<double> out) { host_.uniforms(host_.context, stream_, out.data(), out.size()); }

  double normal() { return next(normals_, host_.normals); }
  double uniform() { return next(uniforms_, host_.uniforms); }

  void transfer(State& state) { state(normals_, uniforms_); }

 private:
  struct Stock {
    std::array<double, 128> values{};
    std::size_t left = 0;
  };

  double next(Stock& stock, decltype(etasweep_host::normals) draw) {
    if (stock.left == 0) draw(host_.context, stream_, stock.values.data(), stock.left = stock.values.size());
    return stock.values[--stock.left];
  }

  const etasweep_host& host_;
  std::uint32_t stream_;
  Stock normals_;
  Stock uniforms_;
};

/// One run, or one point's theory. Looking a name up takes time, so do it before a loop.
class Run {
 public:
  explicit Run(const etasweep_host& host) : host_(host) {}

  double operator[](const char* parameter) const {
    return *declared(host_.number(host_.context, parameter), parameter);
  }
  std::string text(const char* parameter) const {
    return declared(host_.text(host_.context, parameter), parameter);
  }

  /// The job's `t`, rising.
  std::span<const double> times() const { return {host_.times, host_.time_count}; }

  /// Give each purpose a stream of its own, and drawing more for one changes no other.
  Random& random(std::uint16_t stream = 0) {
    return streams_.try_emplace(stream, host_, stream).first->second;
  }

  /// The place for a curve's values, one for each time. They begin as NaN.
  std::span<double> curve(const char* name) {
    std::size_t count = 0;
    double* values = declared(host_.result(host_.context, name, &count), name);
    return {values, count};
  }

  void set(const char* quantity, double value) {
    for (double& each : curve(quantity)) each = value;
  }

  /// In a theory: says why a value is NaN, or less than it seems.
  void note(const std::string& reason) { host_.note(host_.context, reason.c_str()); }

  void transfer(State& state) {
    std::vector<std::uint16_t> used;
    used.reserve(streams_.size());
    for (const auto& [number, stream] : streams_) used.push_back(number);
    state(used);
    for (const std::uint16_t number : used) random(number).transfer(state);
  }

 private:
  template <class T>
  static T* declared(T* found, const char* name) {
    if (found == nullptr) throw std::invalid_argument(std::string("the model does not declare ") + name);
    return found;
  }

  const etasweep_host& host_;
  std::map<std::uint16_t, Random> streams_;
};

/// In place of a default, for a parameter that every job must give.
enum class Required { real, integer, text, file };

/// The type of the default is the parameter's: {"eta", 0.1}, {"N", 100}, {"start", "zero"}, {"alpha",
/// Required::real}.
struct ModelParameter {
  ModelParameter(const std::string& name, double value, const std::string& about = "")
      : ModelParameter(name, "real ", spelt(value), about) {}
  ModelParameter(const std::string& name, int value, const std::string& about = "")
      : ModelParameter(name, "integer ", std::to_string(value), about) {}
  ModelParameter(const std::string& name, const char* value, const std::string& about = "")
      : ModelParameter(name, "text ", value, about) {}
  ModelParameter(const std::string& name, Required type, const std::string& about = "")
      : ModelParameter(name, std::array{"real", "integer", "text", "file"}[static_cast<int>(type)], "",
                       about) {}

  std::string lines;

 private:
  ModelParameter(const std::string& name, const char* type, const std::string& value,
                 const std::string& about)
      : lines("@parameter " + name + " " + type + value + "\n") {
    if (!about.empty()) lines += "@describe " + name + " " + about + "\n";
  }

  static std::string spelt(double value) {
    std::array<char, 32> text{};
    return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr};
  }
};

struct ModelQuantity {
  std::string name;
  std::string description = {};
};

/// A long run, which a stopped sweep can save and take up again.
class Resumable {
 public:
  virtual ~Resumable() = default;

  /// Does a little of the work, for some milliseconds at most. True when all is done.
  virtual bool advance(Run& run) = 0;

  /// Saves or restores all that `advance` changes. The results and the random streams are seen to.
  virtual void transfer(State& state) = 0;
};

/// For ModelDefinition::start, of a class that is constructed from a Run&.
template <class T>
std::unique_ptr<Resumable> resumable(Run& run) {
  return std::make_unique<T>(run);
}

struct ModelDefinition {
  std::string description = {};
  std::vector<ModelParameter> parameters = {};
  std::vector<ModelQuantity> quantities = {};  ///< Numbers.
  std::vector<ModelQuantity> curves = {};      ///< Arrays over the job's `t`.
  void (*simulate)(Run&) = nullptr;
  std::unique_ptr<Resumable> (*start)(Run&) = nullptr;  ///< Instead of `simulate`.
  void (*theory)(Run&) = nullptr;
};

namespace detail {

/// No exception may cross the library's boundary.
template <class Work>
void guarded(const etasweep_host& host, Work work) {
  try {
    work();
  } catch (const std::exception& error) {
    host.fail(host.context, error.what());
  } catch (...) {
    host.fail(host.context, "it threw what is no std::exception");
  }
}

inline std::string declaration_of(const ModelDefinition& model) {
  std::string lines = model.description.empty() ? "" : "@about " + model.description + "\n";
  for (const ModelParameter& parameter : model.parameters) lines += parameter.lines;
  for (const auto& [name, description] : model.quantities)
    lines.append("@quantity ").append(name).append(" ").append(description) += '\n';
  for (const auto& [name, description] : model.curves)
    lines.append("@curve ").append(name).append(" ").append(description) += '\n';
  const bool has_runs = model.simulate != nullptr || model.start != nullptr;
  if (model.theory != nullptr) lines += has_runs ? "@theory\n" : "@theory only\n";
  if (model.start != nullptr) lines += "@resumable\n";
  return has_runs || model.theory != nullptr ? lines : "@error it has no simulate, start or theory\n";
}

struct RunInProgress {
  const etasweep_host& host;
  Run run{host};
  std::unique_ptr<Resumable> work = nullptr;
};

inline const etasweep_model* table_of(ModelDefinition definition) {
  static const ModelDefinition model = std::move(definition);
  static const std::string declaration = declaration_of(model);
  static const etasweep_model table{
      .version = ETASWEEP_MODEL_VERSION,
      .declaration = declaration.c_str(),
      .theory =
          [](const etasweep_host* host) {
            Run run(*host);
            guarded(*host, [&] { model.theory(run); });
          },
      .start = [](const etasweep_host* host) -> void* {
        auto* it = new RunInProgress{*host};
        if (model.start != nullptr) guarded(*host, [&] { it->work = model.start(it->run); });
        return it;
      },
      .advance = [](void* run) -> int {
        auto& it = *static_cast<RunInProgress*>(run);
        bool done = true;
        guarded(it.host, [&] { it.work ? void(done = it.work->advance(it.run)) : model.simulate(it.run); });
        return done ? 1 : 0;
      },
      .transfer =
          [](void* run, int /*is_restoring*/) {
            auto& it = *static_cast<RunInProgress*>(run);
            guarded(it.host, [&] {
              State state(it.host);
              it.run.transfer(state);
              it.work->transfer(state);
            });
          },
      .destroy = [](void* run) { delete static_cast<RunInProgress*>(run); }};
  return &table;
}

}  // namespace detail
}  // namespace model_v1
}  // namespace etasweep

/// Once in a library, with the members of a ModelDefinition in braces.
#define ETASWEEP_MODEL(...)                                                                        \
  extern "C" __attribute__((visibility("default"))) const etasweep_model* etasweep_model_table() { \
    return etasweep::detail::table_of(__VA_ARGS__);                                                \
  }
