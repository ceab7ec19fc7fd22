#include "core/notation.hpp"

#include <algorithm>
#include <array>
#include <map>

namespace etasweep {
namespace {

constexpr std::array<std::string_view, 11> role_names = {"",           "size",   "rate",     "time_scale",
                                                         "start",      "error",  "boundary", "probability",
                                                         "divergence", "growth", "threshold"};

const std::map<std::string_view, Notation>& customs() {
  static const std::map<std::string_view, Notation> known = {
      {"N", {Role::size, "number of inputs", "N"}},
      {"K", {Role::none, "hidden units", "K"}},
      {"M", {Role::none, "teacher units", "M"}},
      {"t", {Role::none, "training steps", "t"}},
      {"alpha", {Role::none, "examples per input", R"(\alpha)"}},
      {"eta", {Role::rate, "learning rate", R"(\eta)"}},
      {"eta_w", {Role::none, "second-layer rate", R"(\eta_w)"}},
      {"eta_bias", {Role::none, "bias rate", R"(\eta_\vartheta)"}},
      {"scaling", {Role::time_scale, "", ""}},
      {"R0", {Role::start, "", ""}},
      {"batch_size", {Role::none, "batch size", "B"}},
      {"momentum", {Role::none, "momentum", R"(\mu)"}},
      {"epsilon", {Role::none, "tolerance", R"(\epsilon)"}},
      {"phi", {Role::none, "teacher bias", R"(\varphi)"}},
      {"eg", {Role::error, "generalisation error", R"(\epsilon_g)"}},
      {"et", {Role::error, "training error", R"(\epsilon_t)"}},
      {"loss", {Role::error, "loss", ""}},
      {"eg_early", {Role::error, "error at early stopping", ""}},
      {"R", {Role::none, "overlap with the teacher", "R"}},
      {"Q", {Role::none, "squared length", "Q"}},
      {"w", {Role::none, "second-layer weight", "w"}},
      {"bias", {Role::none, "bias", R"(\vartheta)"}},
      {"eta_c", {Role::boundary, "critical rate", R"(\eta_c)"}},
      {"eta_opt", {Role::none, "best rate", R"(\eta_\mathrm{opt})"}},
      {"lambda", {Role::none, "eigenvalue", R"(\lambda)"}},
      {"lambda_par", {Role::none, "parallel eigenvalue", R"(\lambda_\parallel)"}},
      {"lambda_perp", {Role::none, "perpendicular eigenvalue", R"(\lambda_\perp)"}},
      {"threshold", {Role::threshold, "", ""}},
      {"rate", {Role::growth, "growth rate of the error", ""}},
      {"unstable", {Role::probability, "unstable fraction", ""}},
      {"converged", {Role::probability, "converged fraction", ""}},
      {"diverged", {Role::divergence, "diverged fraction", ""}},
      {"t_early", {Role::none, "steps to early stopping", ""}},
      {"t_train", {Role::none, "steps to a low training error", ""}},
      {"escape_time", {Role::none, "escape time", R"(\alpha)"}},
  };
  return known;
}

}  // namespace

std::string role_name(Role role) { return std::string(role_names.at(static_cast<std::size_t>(role))); }

Role role_named(std::string_view word) {
  const auto* found = std::ranges::find(role_names, word);
  return found == role_names.end() ? Role::none : static_cast<Role>(found - role_names.begin());
}

Notation with_custom(Notation declared, std::string_view name) {
  const auto custom = customs().find(name);
  if (custom == customs().end()) return declared;
  if (declared.role == Role::none) declared.role = custom->second.role;
  if (declared.label.empty()) declared.label = custom->second.label;
  if (declared.symbol.empty()) declared.symbol = custom->second.symbol;
  return declared;
}

}  // namespace etasweep
