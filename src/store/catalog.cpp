#include "store/catalog.hpp"

#include <fmt/core.h>

#include "core/text.hpp"

namespace etasweep {

StudyState& Catalog::open_study(const StudyHeader& header, bool overwrite) {
  if (overwrite) studies.erase(header.name);
  StudyState& study = studies.try_emplace(header.name, header).first->second;
  if (const std::vector<std::string> unlike = differences(study.header, header); !unlike.empty()) {
    throw IoError(
        fmt::format("study '{}' does not match the archive's: {}", header.name, join(unlike, "; ")));
  }
  study.declare(header.declaration());
  return study;
}

void refuse_foreign_datasets(const Catalog& catalog) {
  if (catalog.foreign.empty()) return;
  throw InputError(
      fmt::format("{} holds {}, which etasweep did not write and would lose in rewriting it; move that to a "
                  "file of its own",
                  catalog.archives.front().path(), join(catalog.foreign, ", ")));
}

std::int32_t Catalog::invocation_row(const Invocation& invocation) {
  std::size_t row = 0;
  while (row < invocations.size() && invocations[row].journal != invocation.journal) ++row;
  if (row == invocations.size()) invocations.push_back(invocation);
  return static_cast<std::int32_t>(row);
}

}  // namespace etasweep
