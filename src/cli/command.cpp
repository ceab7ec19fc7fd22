#include "cli/command.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <cmath>

#include "core/error.hpp"
#include "core/text.hpp"

namespace etasweep::cli {
namespace {

namespace po = boost::program_options;

std::vector<po::option> tokenize(const Command& command, const std::vector<std::string>& words) {
  po::options_description known;
  known.add_options()("help,h", "");
  std::vector<std::string> names;
  for (const Option& option : command.options) {
    const std::string name = option.letter != 0 ? option.name + "," + option.letter : option.name;
    known.add_options()(name.c_str(), new po::untyped_value(option.value.empty()), "");
    names.push_back("--" + option.name);
  }
  try {
    // Without guessing: an abbreviation in a script would break as soon as a similar option is added.
    const int style = po::command_line_style::unix_style & ~po::command_line_style::allow_guessing;
    return po::command_line_parser(words).options(known).style(style).run().options;
  } catch (const po::unknown_option& error) {
    const std::string hint = suggestion(error.get_option_name(), names);
    throw InputError(fmt::format("etasweep {}: unknown option '{}'{}", command.name, error.get_option_name(),
                                 hint.empty() ? "; --help lists the options" : hint));
  } catch (const po::error& error) {
    throw InputError(fmt::format("etasweep {}: {}", command.name, error.what()));
  }
}

void check_counts(const Command& command, const Arguments& arguments) {
  for (const Option& option : command.options) {
    if (!option.repeatable && arguments.all(option.name).size() > 1) {
      throw InputError(fmt::format("etasweep {}: --{} is given more than once", command.name, option.name));
    }
  }
  const bool optional = command.operands.empty() || command.operands.starts_with('[');
  if (arguments.operands.empty() && !optional) {
    throw InputError(
        fmt::format("etasweep {0}: missing {1}; see 'etasweep {0} --help'", command.name, command.operands));
  }
  const std::size_t most = command.operands.empty() ? 0 : 1;
  if (arguments.operands.size() > most && command.operands.find("...") == std::string::npos) {
    throw InputError(fmt::format("etasweep {0}: unexpected argument '{1}'; see 'etasweep {0} --help'",
                                 command.name, arguments.operands[most]));
  }
}

}  // namespace

std::vector<std::string> Arguments::all(const std::string& option) const {
  return has(option) ? options.at(option) : std::vector<std::string>();
}

std::optional<std::string> Arguments::text(const std::string& option) const {
  if (!has(option)) return std::nullopt;
  return options.at(option).front();
}

std::optional<long> Arguments::whole_number(const std::string& option, long min, long max) const {
  if (!has(option)) return std::nullopt;
  const std::optional<double> value = parse_number(*text(option));
  if (!value || *value != std::floor(*value) || *value < static_cast<double>(min) ||
      *value > static_cast<double>(max)) {
    throw InputError(fmt::format("--{} is '{}', but must be a whole number from {} to {}", option,
                                 *text(option), min, max));
  }
  return static_cast<long>(*value);
}

std::string Arguments::choice(const std::string& option, const std::vector<std::string>& choices) const {
  std::string value = to_lower(text(option).value_or(choices.front()));
  if (std::find(choices.begin(), choices.end(), value) == choices.end()) {
    throw InputError(fmt::format("--{} is '{}', but must be one of {}", option, value, join(choices, ", ")));
  }
  return value;
}

Arguments parse_arguments(const Command& command, const std::vector<std::string>& command_line) {
  Arguments arguments{.command_line = command_line};
  for (const po::option& token : tokenize(command, {command_line.begin() + 2, command_line.end()})) {
    auto& values = token.string_key.empty() ? arguments.operands : arguments.options[token.string_key];
    values.push_back(token.value.empty() ? "" : token.value.front());
  }
  if (!arguments.has("help")) check_counts(command, arguments);
  return arguments;
}

std::string help_text(const Command& command) {
  std::string text = fmt::format("Usage: etasweep {}{}{}{}\n\n{}.\n\nOptions:\n", command.name,
                                 command.operands.empty() ? "" : " ", command.operands,
                                 command.options.empty() ? "" : " [OPTION]...", command.summary);
  for (const Option& option : command.options) {
    const std::string letter = option.letter != 0 ? fmt::format("-{},", option.letter) : "";
    text += fmt::format("  {:3} {:24} {}\n", letter, "--" + option.name + " " + option.value, option.help);
  }
  return text + fmt::format("  -h, {:24} show this help\n\n{}", "--help", command.details);
}

}  // namespace etasweep::cli
