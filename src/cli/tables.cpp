#include "cli/tables.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <csignal>
#include <cstdio>

#include "core/error.hpp"
#include "core/text.hpp"

namespace etasweep::cli {

int write_output(const std::function<void(const query::Sink&)>& write) {
  struct PipeClosed {};
  std::signal(SIGPIPE, SIG_IGN);
  const query::Sink sink = [](std::string_view text) {
    const bool written = text.empty() ? std::fflush(stdout) == 0
                                      : std::fwrite(text.data(), 1, text.size(), stdout) == text.size();
    if (written) return;
    if (errno == EPIPE) throw PipeClosed();
    throw_system_error("cannot write to standard output");
  };
  try {
    write(sink);
    sink("");
  } catch (const PipeClosed&) {
    // Whatever is still buffered must not fail again when the program ends.
    if (std::freopen("/dev/null", "w", stdout) == nullptr) throw_system_error("cannot close standard output");
  }
  return exit_done;
}

std::vector<std::string> chosen_studies(const ArchiveReader& archive, const Arguments& arguments,
                                        bool only_one) {
  if (const auto name = arguments.text("study")) return {archive.study(*name).name()};
  std::vector<std::string> names = archive.study_names();
  const std::string& path = arguments.operands.front();
  if (names.empty()) throw InputError(path + ": the archive holds no study yet");
  if (names.size() > 1 && only_one) {
    throw InputError(
        fmt::format("{}: this format holds one study, but the archive has {}; choose one with --study", path,
                    join(names, ", ")));
  }
  return names;
}

void for_each_study(const std::vector<std::string>& studies,
                    const std::function<void(const std::string&)>& show) {
  std::vector<std::string> refusals;
  bool any_shown = false;
  for (const std::string& study : studies) {
    try {
      show(study);
      any_shown = true;
    } catch (const InputError& error) {
      if (refusals.empty() || refusals.back() != error.what()) refusals.emplace_back(error.what());
    }
  }
  if (!any_shown) throw InputError(refusals);
  for (const std::string& refusal : refusals) {
    fmt::print(stderr, "passed over: {}\n", refusal.substr(0, refusal.find('\n')));
  }
}

}  // namespace etasweep::cli
