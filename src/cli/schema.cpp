// etasweep schema: the JSON Schema of job files.
#include "job/schema.hpp"

#include <fmt/core.h>

#include "cli/commands.hpp"
#include "models/registry.hpp"

namespace etasweep::cli {

Command schema_command() {
  return {
      .name = "schema",
      .summary = "Print the JSON Schema of job files, for editors",
      .details =
          "An editor with a YAML language server then completes and checks a job that begins with the line\n"
          "  # yaml-language-server: $schema=job.schema.json\n\n"
          "Example:\n"
          "  etasweep schema > job.schema.json\n",
      .run = [](const Arguments&) {
        fmt::print("{}", job_schema(all_models()));
        return exit_done;
      }};
}

}  // namespace etasweep::cli
