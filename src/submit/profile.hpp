// What a site wants of a batch job.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace etasweep::submit {

inline constexpr long max_ntasks = 1'000'000;

struct Profile {
  std::string partition;
  std::string account;
  std::vector<std::string> modules;
  std::vector<std::string> setup;   ///< Lines of shell.
  std::string launcher;             ///< In shell syntax; empty to choose one when the job starts.
  std::vector<std::string> sbatch;  ///< Each as it follows "#SBATCH".
  long ntasks = 4;
  long minutes = 60;
  std::optional<long> warning_seconds;  ///< By default it follows from the time limit.
  long max_requeues = 100;
};

/// The file that `name` stands for: itself if it exists, and else the profile of that name in `shipped`.
/// Throws InputError if there is neither.
std::filesystem::path find_profile(const std::string& name, const std::filesystem::path& shipped);

/// Throws InputError with all problems at once. `source` names the text in messages.
Profile parse_profile(std::string_view text, const std::string& source);

/// A time limit, rounded up to whole minutes. A bare number is minutes, as it is for sbatch.
std::optional<long> parse_minutes(const std::string& text);

/// What parse_minutes accepts, to follow "must be".
inline constexpr const char* time_requirement = "a time such as 90 (minutes), 4:00:00, 2-12 or 4h";

}  // namespace etasweep::submit
