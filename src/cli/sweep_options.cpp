#include "cli/sweep_options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "cli/own_models.hpp"
#include "core/text.hpp"
#include "job/job.hpp"
#include "models/registry.hpp"
#include "store/load.hpp"

namespace etasweep::cli {

std::vector<Option> sweep_options(std::vector<Option> more) {
  more.insert(more.begin(),
              {{"output", 'o', "ARCHIVE", "the archive (default: the first job's stem with .h5)"},
               {"set", 0, "KEY=VALUE", "replace a top-level key or a parameter by a YAML value", true},
               {"same-model", 0, "", "the file of your model has changed, but gives the same numbers"}});
  return more;
}

std::vector<Study> read_studies(const Arguments& arguments, StopToken stop,
                                std::vector<std::string> more_archives, std::size_t most_points) {
  std::vector<Study> studies = read_jobs(arguments.operands, usable_models(stop), arguments.all("set"),
                                         std::min(most_points, job::max_points));
  if (!arguments.has("same-model")) return studies;
  more_archives.push_back(archive_path(arguments));
  for (const std::string& archive : more_archives) {
    if (!archive.empty()) take_for_same_models(load_catalog(ArchivePaths(archive), all_models()), studies);
  }
  return studies;
}

std::string archive_path(const Arguments& arguments) {
  return arguments.text("output").value_or(std::filesystem::path(arguments.operands.front()).stem().string() +
                                           ".h5");
}

// N/N is shard 0, so that counting from 0 and counting from 1 both cover each point once.
std::optional<Shard> shard_of(const std::string& index_text, const std::string& count_text) {
  const double index = parse_number(index_text).value_or(-1);
  const double count = parse_number(count_text).value_or(0);
  if (!(index >= 0 && index <= count && count >= 1 && count <= 1e6) || index != std::floor(index) ||
      count != std::floor(count)) {
    return std::nullopt;
  }
  return Shard{static_cast<std::uint32_t>(std::fmod(index, count)), static_cast<std::uint32_t>(count)};
}

std::string shard_path(const std::string& archive, Shard shard) {
  const std::string stem = archive.ends_with(".h5") ? archive.substr(0, archive.size() - 3) : archive;
  return fmt::format("{}.shard-{}-of-{}.h5", stem, shard.index, shard.count);
}

std::optional<Shard> shard_named_by(const std::string& path) {
  const std::size_t start = path.rfind("shard-");
  if (start == std::string::npos || !path.ends_with(".h5")) return std::nullopt;
  const std::vector<std::string> words = split(path.substr(start, path.size() - 3 - start), '-');
  if (words.size() != 4 || words[2] != "of") return std::nullopt;
  return shard_of(words[1], words[3]);
}

void refuse_conflicts_with(const std::string& archive, const std::vector<Study>& studies) {
  refuse_conflicts(load_catalog(ArchivePaths(archive), all_models()), studies, archive);
}

}  // namespace etasweep::cli
