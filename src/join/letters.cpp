#include "join/letters.hpp"

namespace etasweep::joining {
namespace {

// Part of the checksum, so that a release whose letters differ does not read these.
constexpr std::uint64_t letters_version = 1;

struct Seal {
  std::uint64_t length = 0;
  std::uint64_t checksum = 0;
};

}  // namespace

std::vector<std::string> member_names(lease::Site& site, const std::string& folder) {
  std::vector<std::string> names;
  for (const std::string& file : site.list(folder)) {
    if (file.ends_with(".card") || file.ends_with(".orders"))
      names.push_back(file.substr(0, file.rfind('.')));
  }
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

std::string sealed(std::string_view letter) {
  return to_bytes(Seal{letter.size(), hash64(letter) + letters_version}).append(letter);
}

std::optional<std::string_view> unsealed(std::string_view file) {
  if (file.size() < sizeof(Seal)) return std::nullopt;
  const auto seal = from_bytes<Seal>(file);
  const std::string_view letter = file.substr(sizeof(Seal), seal.length);
  return hash64(letter) + letters_version == seal.checksum ? std::optional(letter) : std::nullopt;
}

}  // namespace etasweep::joining
