// What a command declares, and the arguments that it is given.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace etasweep::cli {

inline constexpr int exit_done = 0;
inline constexpr int exit_failed = 1;
inline constexpr int exit_bad_input = 2;
inline constexpr int exit_stopped = 75;

struct Option {
  std::string name;   ///< "output", for --output.
  char letter = 0;    ///< 'o', for -o.
  std::string value;  ///< "ARCHIVE"; empty for a flag.
  std::string help;
  bool repeatable = false;
};

/// The accessors throw InputError for a value of the wrong form.
struct Arguments {
  std::vector<std::string> operands;
  std::map<std::string, std::vector<std::string>> options;
  std::vector<std::string> command_line;  ///< All of argv.

  bool has(const std::string& option) const { return options.contains(option); }
  std::vector<std::string> all(const std::string& option) const;
  std::optional<std::string> text(const std::string& option) const;
  std::optional<long> whole_number(const std::string& option, long min, long max) const;

  /// The value, which must be among `choices`; the first of them if the option is absent.
  std::string choice(const std::string& option, const std::vector<std::string>& choices) const;
};

struct Command {
  std::string name;
  std::string summary;
  std::string operands;  ///< "JOB..." is one or more, "ARCHIVE" one, "[MODEL]" at most one.
  std::vector<Option> options;
  std::string details;  ///< Printed by --help below the options, with examples.

  /// Returns the exit status. InputError and other exceptions are printed by main.
  int (*run)(const Arguments&) = nullptr;
};

const std::vector<Command>& all_commands();

/// `command_line` is argv, with the command's name second. --help gives the option "help".
Arguments parse_arguments(const Command& command, const std::vector<std::string>& command_line);

std::string help_text(const Command& command);

}  // namespace etasweep::cli
