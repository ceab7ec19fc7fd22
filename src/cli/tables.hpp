// What the commands that print tables share.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "archive/reader.hpp"
#include "cli/command.hpp"
#include "query/table.hpp"

namespace etasweep::cli {

/// Runs `write` with a sink for standard output, and returns the exit status. If the reader closes the pipe,
/// as `head` does, it ends there quietly. An empty text flushes the sink.
int write_output(const std::function<void(const query::Sink&)>& write);

/// The study of --study, or else all. Throws InputError if that is several and `only_one`.
std::vector<std::string> chosen_studies(const ArchiveReader& archive, const Arguments& arguments,
                                        bool only_one);

/// Calls `show` for each study. Of several, those for which it throws InputError (they lack a name in the
/// query, say) are passed over with a note, unless that is all of them.
void for_each_study(const std::vector<std::string>& studies,
                    const std::function<void(const std::string&)>& show);

}  // namespace etasweep::cli
