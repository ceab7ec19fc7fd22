#include "archive/reader.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "archive/seal.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace etasweep {
namespace {

h5::File open_archive(const std::string& path) {
  struct stat found {};
  if (::stat(path.c_str(), &found) != 0) {
    throw InputError(
        fmt::format("{}: cannot open the archive: {}", path, std::generic_category().message(errno)));
  }
  if (!S_ISREG(found.st_mode)) throw InputError(path + ": not an etasweep archive, nor even a plain file");
  try {
    h5::File file = h5::File::open(path);
    check_seal(path);
    if (file.text_attribute("format") != "etasweep")
      throw InputError(path + ": an HDF5 file, but not an etasweep archive");
    const std::uint64_t version = file.integer_attribute("format_version").value_or(0);
    if (version < 1 || version > archive_format_version) {
      throw InputError(fmt::format(
          "{}: the archive has format_version {}, but this etasweep reads only 1 to {}; use a newer release",
          path, version, archive_format_version));
    }
    return file;
  } catch (const IoError& error) {
    throw InputError(fmt::format("{}: not an etasweep archive, or a damaged one ({})", path, error.what()));
  }
}

}  // namespace

StudyReader::StudyReader(std::string name, const h5::Group& group)
    : name_(std::move(name)), group_(group), points_(group.dataset("point").rows()) {}

std::string StudyReader::attribute(const std::string& name) const {
  return group_.text_attribute(name).value_or("");
}

std::vector<std::string> StudyReader::parameters() const { return split(attribute("parameters"), ' '); }

std::vector<std::string> StudyReader::columns() const { return split(attribute("columns"), ' '); }

std::vector<double> StudyReader::times() const {
  return time_name().empty() ? std::vector<double>() : dataset(time_name()).numbers();
}

StudyReader StudyReader::found() const {
  if (!group_.has_group("found"))
    throw InputError("study '" + name_ + "' has found nothing: its job has no 'search'");
  return {name_, group_.group("found")};
}

std::vector<std::string> StudyReader::dimensions(const std::string& dataset) const {
  return split(group_.dataset(dataset).text_attribute("axes").value_or(dataset), ' ');
}

ArchiveReader::ArchiveReader(const std::string& path) : path_(path), file_(open_archive(path)) {}

std::vector<std::string> ArchiveReader::study_names() const {
  std::vector<std::string> names = file_.members();
  std::erase_if(names,
                [this](const std::string& name) { return name == "provenance" || !file_.has_group(name); });
  return names;
}

StudyReader ArchiveReader::study(const std::string& name) const {
  const std::vector<std::string> names = study_names();
  if (std::find(names.begin(), names.end(), name) == names.end()) {
    throw InputError(fmt::format("{}: there is no study '{}', only {}{}", path_, name, join(names, ", "),
                                 suggestion(name, names)));
  }
  return {name, file_.group(name)};
}

}  // namespace etasweep
