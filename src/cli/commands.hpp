// The commands, each defined in the file of its name.
#pragma once

#include "cli/command.hpp"

namespace etasweep::cli {

Command check_command();
Command compare_command();
Command describe_command();
Command extrapolate_command();
Command plot_command();
Command query_command();
Command report_command();
Command merge_command();
Command query_command();
Command run_command();
Command schema_command();
Command status_command();
Command submit_command();

/// No command for users: with this word a sweep starts a child of its own, to compute bundles in.
inline constexpr const char* worker_word = "--serve-parent";

}  // namespace etasweep::cli
