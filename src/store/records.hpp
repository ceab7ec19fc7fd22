// The records of a journal. Their bytes are part of format 1: fields are never removed, moved or retyped.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "archive/provenance.hpp"
#include "core/statistics.hpp"
#include "models/study.hpp"

namespace etasweep {

using Models = std::vector<const Model*>;

enum class RecordKind : std::uint8_t {
  opening = 1,
  plan = 2,
  theory = 3,
  block = 4,
  failure = 5,
  forecast = 6
};

/// The first record of a journal.
struct Opening {
  std::uint64_t format_version = 1;
  std::string archive_id;
  Hash128 plans;  ///< Equal for two invocations that were asked for the same work.
  Invocation invocation;

  void transfer(Transfer& io) { io(format_version, archive_id, plans, invocation); }
};

/// A StudyHeader that can leave the process: it names its model.
struct PortableHeader {
  std::string model;
  StudyHeader header;

  static PortableHeader of(const StudyHeader& header) { return {header.model->declaration().name, header}; }

  /// Throws InputError if this build lacks the model or the measure.
  StudyHeader resolve(const Models& models) const;

  void transfer(Transfer& io) {
    io(model, header.name, header.measure, header.seed, header.keep, header.paired, header.network,
       header.times);
  }
};

/// What fixes the meaning of the numbers in theory and block records.
struct Recipe {
  std::uint32_t revision = 0;
  std::vector<std::string> quantities;
  std::vector<double> times;

  /// That of this build.
  static Recipe of(const StudyHeader& header);

  bool operator==(const Recipe&) const = default;
  void transfer(Transfer& io) { io(revision, quantities, times); }
};

/// What an invocation was asked to compute of one study. Later records name a plan and a row of its points.
struct Plan {
  PortableHeader study;
  Recipe recipe;
  std::vector<double> job_times;        ///< Those that the job names; the recipe has the stored ones too.
  std::vector<std::string> parameters;  ///< The columns of `points`.
  PointTable points;
  std::vector<std::uint32_t> runs;
  std::vector<Engine> engines;
  std::uint32_t number = 0;
  bool overwrite = false;

  /// A plan with no points yet.
  static Plan of(const StudyHeader& header, Recipe recipe);

  void transfer(Transfer& io) {
    io(study, recipe, job_times, parameters, points, runs, engines, number, overwrite);
  }
};

/// A theory, block or failure record.
template <class Content>
struct Outcome {
  std::uint32_t plan = 0;
  std::uint32_t point = 0;
  Content content;

  void transfer(Transfer& io) { io(plan, point, content); }
};

/// How a running sweep sees its own progress, for `status`.
struct Forecast {
  double fraction_done = 0;
  double seconds_left = not_a_number;
};

}  // namespace etasweep
