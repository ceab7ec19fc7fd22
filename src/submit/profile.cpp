#include "submit/profile.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/duration.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "yaml/document.hpp"
#include "yaml/keys.hpp"

namespace etasweep::submit {
namespace {

using yaml::Node;

const yaml::Names& profile_keys() {
  static const yaml::Names keys = {"partition", "account", "modules", "setup",   "launcher",
                                   "sbatch",    "ntasks",  "time",    "warning", "max_requeues"};
  return keys;
}

/// What to do in place of an sbatch option that the script sets itself; null for any other option.
const char* remedy_for_option(std::string_view option) {
  const auto name = option.substr(0, option.starts_with("--") ? option.find_first_of("= ") : 2);
  if (name == "--ntasks" || name == "-n") return "use the key ntasks";
  if (name == "--time" || name == "-t") return "use the key time";
  if (name == "--array" || name == "-a") return "use 'etasweep submit --array'";
  if (name == "--signal") return "use the key warning";
  if (name == "--no-requeue") return "use 'max_requeues: 0'";
  return nullptr;
}

class ProfileReader {
 public:
  explicit ProfileReader(yaml::Problems& problems) : problems_(problems) {}

  void read(const Node& entry, Profile& profile) {
    entry_ = &entry;
    const std::string& key = entry.key;
    if (key == "partition") {
      profile.partition = line(entry);
    } else if (key == "account") {
      profile.account = line(entry);
    } else if (key == "modules") {
      for (const Node& item : entry.items()) append(profile.modules, split(line(item), ' '));
    } else if (key == "setup") {
      for (const Node& item : entry.items()) append(profile.setup, {text(item)});
    } else if (key == "launcher") {
      profile.launcher = line(entry);
      if (profile.launcher == "auto") profile.launcher.clear();
    } else if (key == "sbatch") {
      for (const Node& item : entry.items()) append(profile.sbatch, {sbatch_option(item)});
    } else if (key == "ntasks") {
      profile.ntasks = whole_number(1, max_ntasks);
    } else if (key == "time") {
      profile.minutes = minutes();
    } else if (key == "warning") {
      profile.warning_seconds = warning_seconds();
    } else if (key == "max_requeues") {
      profile.max_requeues = whole_number(0, 1'000'000);
    } else {
      problems_.add(entry.key_place, fmt::format("unknown key '{}' in a profile{}", yaml::excerpt(key),
                                                 yaml::hint_or_list(key, "keys", profile_keys())));
    }
  }

 private:
  static void append(std::vector<std::string>& list, const std::vector<std::string>& more) {
    list.insert(list.end(), more.begin(), more.end());
  }

  void refuse(const Node& node, std::string_view requirement) {
    problems_.add(node.place, fmt::format("{} has {}, but takes {}", entry_->key, node.shown(), requirement));
  }

  std::string text(const Node& node) {
    if (!node.is_scalar() && !node.is_null()) refuse(node, "text; put it in quotes");
    return node.text;
  }

  std::string line(const Node& node) {
    if (node.text.find_first_of("\r\n") != std::string::npos) refuse(node, "a single line");
    return text(node);
  }

  std::string sbatch_option(const Node& node) {
    if (!node.text.starts_with('-')) {
      refuse(node, "options such as --qos=long");
      return {};
    }
    if (const char* remedy = remedy_for_option(node.text)) {
      problems_.add(node.place, fmt::format("{} is for etasweep to set; {}", node.shown(), remedy));
    }
    return line(node);
  }

  long whole_number(long min, long max) {
    const double value = parse_number(entry_->text).value_or(NAN);
    if (value == std::floor(value) && value >= min && value <= max) return static_cast<long>(value);
    refuse(*entry_, fmt::format("a whole number from {} to {}", min, max));
    return min;
  }

  long minutes() {
    const std::optional<long> value = parse_minutes(entry_->text);
    if (!value) refuse(*entry_, time_requirement);
    return value.value_or(1);
  }

  long warning_seconds() {
    const double value = parse_seconds(entry_->text).value_or(0);
    if (value >= 1 && value <= 65535) return std::lround(value);  // The range of sbatch --signal.
    refuse(*entry_, "a time from 1s to 18h, such as 90s or 5m");
    return 1;
  }

  yaml::Problems& problems_;
  const Node* entry_ = nullptr;
};

}  // namespace

std::filesystem::path find_profile(const std::string& name, const std::filesystem::path& shipped) {
  std::error_code unreadable;
  if (std::filesystem::exists(name, unreadable) && !std::filesystem::is_directory(name, unreadable))
    return name;
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(shipped, unreadable)) {
    if (entry.path().stem() == name) return entry.path();
    names.push_back(entry.path().stem());
  }
  std::sort(names.begin(), names.end());
  throw InputError(fmt::format("the profile '{}' is neither a file nor one of those in {}: {}", name,
                               shipped.string(), join(names, ", ")));
}

Profile parse_profile(std::string_view text, const std::string& source) {
  yaml::Problems problems;
  Profile profile;
  const std::optional<yaml::Document> document = yaml::parse_document(text, source, true, problems);
  if (document && document->root.is_map()) {
    ProfileReader reader(problems);
    const Node root = yaml::respell_keys(document->root, profile_keys(), problems);
    for (const Node& entry : root.children()) {
      if (!entry.is_null() || !yaml::contains(profile_keys(), entry.key)) reader.read(entry, profile);
    }
  } else if (document && !document->root.is_null()) {
    problems.add(document->root.place,
                 fmt::format("the profile is {}, but must be a map with keys such as 'partition: compute'",
                             document->root.shown()));
  }
  problems.throw_if_any();
  return profile;
}

std::optional<long> parse_minutes(const std::string& text) {
  constexpr double year = 365 * 24 * 60;
  std::optional<double> minutes = parse_number(text);
  if (!minutes) minutes = parse_seconds(text).value_or(0) / 60;
  if (!(*minutes > 0 && *minutes <= year)) return std::nullopt;
  return static_cast<long>(std::ceil(*minutes));
}

}  // namespace etasweep::submit
