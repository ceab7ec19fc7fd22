// What `run`, `check` and `submit` have in common.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "models/study.hpp"
#include "store/planning.hpp"

namespace etasweep::cli {

/// -o, --set and --same-model, followed by `more`.
std::vector<Option> sweep_options(std::vector<Option> more = {});

/// The studies of the JOB operands, with --set applied. --same-model speaks of the archive, and of any more.
std::vector<Study> read_studies(const Arguments& arguments, StopToken stop = {},
                                std::vector<std::string> more_archives = {},
                                std::size_t most_points = SIZE_MAX);

/// -o, or else the first job's stem with ".h5", in the current folder.
std::string archive_path(const Arguments& arguments);

/// Shard I of N, if those are whole numbers in range.
std::optional<Shard> shard_of(const std::string& index_text, const std::string& count_text);

/// The shard's own file beside `archive`: "phase.shard-2-of-8.h5".
std::string shard_path(const std::string& archive, Shard shard);

/// The inverse, as far as a file's name tells.
std::optional<Shard> shard_named_by(const std::string& path);

/// Throws InputError if the studies cannot join what the archive has. Changes nothing, and takes no lock.
void refuse_conflicts_with(const std::string& archive, const std::vector<Study>& studies);

}  // namespace etasweep::cli
