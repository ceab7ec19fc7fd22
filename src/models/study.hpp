// A study: what all of its points share, and the points.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/point_table.hpp"
#include "models/model.hpp"

namespace etasweep {

struct StudyHeader {
  std::string name;
  const Model* model = nullptr;
  std::string measure;
  std::uint64_t seed = 0;
  std::vector<std::string> keep;      ///< Sorted.
  std::vector<std::string> paired;    ///< Sorted.
  std::vector<NetworkArray> network;  ///< Sorted by name. Each one's parameter is NaN at every point.
  std::vector<double> times;          ///< Rising; empty unless the measure uses a time.

  /// The model's declaration with the study's own vars and texts. Where it is set, `model` may be null.
  std::shared_ptr<const Declaration> own_declaration;

  const Declaration& declaration() const { return own_declaration ? *own_declaration : model->declaration(); }
  const std::vector<Parameter>& schema() const { return declaration().parameters; }
  bool keeps(std::string_view word) const;

  /// Null unless `network` gives it alike for all points. Models ask the Request instead.
  const NetworkArray* shared_array(std::string_view parameter) const;

  /// Null if the measure has no time.
  const Parameter* time_parameter() const;

  /// The measure's quantities, less those that need a `keep` which this study lacks.
  std::vector<const Quantity*> quantities() const;

  /// The size at this point of a dimension that a quantity names.
  std::size_t extent(std::string_view dimension, const Point& point) const;

  Layout theory_layout(const Point& point) const;
  Layout run_layout(const Point& point) const;

  /// The key from which each of the point's runs derives its random numbers.
  Hash128 stream_key(const Point& point) const { return point.stream_key(seed, paired); }
};

/// What `engine: auto` stands for at a point.
Engine best_engine(const Request& request);

/// A validated job.
struct Study {
  StudyHeader header;
  std::shared_ptr<const struct Adaptation> adaptation;  ///< Null for a plain grid.
  PointTable points;  ///< Sorted and distinct, with a column for each of the model's parameters.
  std::vector<std::uint32_t> runs;  ///< For each point.
  std::vector<Engine> engines;      ///< For each point.
  std::string source;               ///< The job file, for messages.
  std::string resolved_job;         ///< A job file, with every setting applied, that gives this same study.

  /// For each point, which of the job's cases and formulas made it; empty if there is no choice.
  std::vector<std::uint32_t> origins;
  std::function<std::optional<Problem>(std::uint32_t origin, std::vector<double>& values)> complete;

  /// After a free value of a row's point has been changed, renews those that follow from it, as the job would
  /// have. Or else says why it cannot. For one thread at a time.
  std::optional<Problem> retie(std::size_t row, std::vector<double>& values) const {
    return complete ? complete(origins.empty() ? 0 : origins[row], values) : std::nullopt;
  }

  Request request(std::size_t row) const {
    return {.study = header, .point = Point(header.schema(), points.row(row)), .engine = engines[row]};
  }
};

}  // namespace etasweep
