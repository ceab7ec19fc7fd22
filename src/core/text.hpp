// Small text helpers. None of them depends on the locale.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace etasweep {

std::string join(const std::vector<std::string>& words, std::string_view separator);

/// The non-empty pieces between separators.
std::vector<std::string> split(std::string_view text, char separator);

std::string_view trim(std::string_view text);

/// Lowers ASCII letters only.
std::string to_lower(std::string_view text);

/// The shortest text that reads back as the same double: "0.3", "200", "1e-09", "inf", "nan".
std::string format_number(double value);

/// Reads a whole decimal number text, or inf, .inf, infinity, nan or .nan in any case and with any sign.
std::optional<double> parse_number(std::string_view text);

/// "; did you mean 'eta'?" if a candidate is close to `word`, and else nothing.
std::string suggestion(std::string_view word, const std::vector<std::string>& candidates);

/// The words as a POSIX shell would read them back, quoted only where they must be.
std::string shell_command(const std::vector<std::string>& words);

/// "850 ms", "42 s", "3.5 min", "2.1 h".
std::string format_duration(double seconds);

/// "512 B", "1.2 MB".
std::string format_bytes(double bytes);

/// "1 point", "3 points".
std::string counted(unsigned long long count, std::string_view noun);

}  // namespace etasweep
