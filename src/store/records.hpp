// The records of a journal. Their bytes are part of the format: fields are never removed, moved or retyped,
// and what format 2 adds stands at the end of a record.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "archive/provenance.hpp"
#include "core/quest.hpp"
#include "core/statistics.hpp"
#include "models/models.hpp"
#include "models/study.hpp"

namespace etasweep {

enum class RecordKind : std::uint8_t {
  opening = 1,
  plan = 2,
  theory = 3,
  block = 4,
  failure = 5,
  forecast = 6,
  extension = 7,
  guest = 8,  ///< An Invocation that has joined, and whose work is among that of this journal.
  finding = 9
};

/// The first record of a journal.
struct Opening {
  std::uint64_t format_version = 2;
  std::string archive_id;
  Hash128 plans;  ///< Equal for two invocations that were asked for the same work.
  Invocation invocation;

  void transfer(Transfer& io) { io(format_version, archive_id, plans, invocation); }
};

/// A StudyHeader that can leave the process.
struct PortableHeader {
  std::string model;
  StudyHeader
      header;  ///< Once it has been read, it has no `model`; and from format 1, no declaration either.

  static PortableHeader of(const StudyHeader& header) { return {header.declaration().name, header}; }

  /// As the store needs it: with a declaration, for which format 1 relies on the built-in models.
  StudyHeader declared(const Models& models) const;

  /// As a worker needs it: with the model itself. Throws InputError if that is missing or has changed.
  StudyHeader resolve(const Models& models) const;

  /// All but the declaration.
  void transfer_settings(Transfer& io) {
    io(model, header.name, header.measure, header.seed, header.keep, header.paired, header.network,
       header.times);
  }
  void transfer_declaration(Transfer& io);

  /// For workers, and never for files: it has the path of a user's model too.
  void transfer(Transfer& io);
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
  Quest quest;  ///< An adaptive study's plan has no points: extensions add them.

  /// A plan with no points yet.
  static Plan of(const StudyHeader& header, Recipe recipe);

  void transfer(Transfer& io) {
    study.transfer_settings(io);
    io(recipe, job_times, parameters, points, runs, engines, number, overwrite);
    if (io.is_reading() && io.unread().empty()) return;  // Format 1.
    study.transfer_declaration(io);
    io(quest);
  }
};

/// Adds points to the plan of an adaptive study, or runs to those that it has.
struct Extension {
  std::uint32_t plan = 0;
  std::vector<std::uint32_t> numbers;  ///< By which later records name the points.
  PointTable points;
  std::vector<std::uint32_t> runs;
  std::vector<Engine> engines;

  void transfer(Transfer& io) { io(plan, numbers, points, runs, engines); }
};

/// A theory, block, failure or finding record.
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
