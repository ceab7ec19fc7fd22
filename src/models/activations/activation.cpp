#include "models/activations/activation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <memory>
#include <mutex>

#include "core/error.hpp"
#include "core/text.hpp"
#include "models/activations/built_in.hpp"
#include "models/activations/measures.hpp"
#include "models/activations/tabulation.hpp"

namespace etasweep {
namespace {

class KnownActivations {
 public:
  const Activation& find(std::string_view text) {
    const std::scoped_lock lock(mutex_);
    auto known = known_.find(text);
    if (known == known_.end()) known = known_.emplace(text, resolve(std::string(text))).first;
    if (!known->second.activation) throw InputError(known->second.problem);
    return *known->second.activation;
  }

 private:
  struct Entry {
    std::shared_ptr<const Activation> activation;
    std::string problem;
  };

  Entry resolve(const std::string& text) {
    const auto measured = [](const Activation& g) {
      return Entry{std::make_shared<const Activation>(with_measures(g))};
    };
    std::vector<std::string> names;
    for (const Activation& g : built_in_) {
      if (g.name == text) return measured(g);
      names.push_back(g.name);
    }
    if (text != "x" && std::ranges::all_of(text, [](unsigned char c) { return std::isalnum(c) || c == '_'; }))
      return {.problem = "is neither a formula in x nor one of " + join(names, ", ")};
    try {
      const Activation tabulated = tabulated_activation(text);
      const auto same =
          std::ranges::find_if(built_in_, [&](const auto& g) { return are_the_same(tabulated, g); });
      if (same == built_in_.end()) return measured(tabulated);
      return known_.try_emplace(same->name, measured(*same)).first->second;
    } catch (const InputError& error) {
      return {.problem = error.what()};
    }
  }

  const std::vector<Activation> built_in_ = built_in_activations();
  std::mutex mutex_;
  std::map<std::string, Entry, std::less<>> known_;
};

}  // namespace

std::array<double, 3> Activation::at(double x) const {
  std::array<double, 3> results{};
  apply({&x, 1}, results.data(), &results[1], &results[2]);
  return results;
}

bool Activation::jumps(std::size_t order) const {
  return std::ranges::any_of(kinks, [&](const Kink& kink) {
    return !std::equal(kink.left.begin(), kink.left.begin() + order + 1, kink.right.begin());
  });
}

const Activation& activation_named(std::string_view text) {
  static KnownActivations known;
  return known.find(text);
}

std::string activation_problem(std::string_view text, bool trained) {
  try {
    const Activation& g = activation_named(text);
    const auto jump = std::ranges::find_if(g.kinks, [](const Kink& kink) { return kink.jump(0) != 0; });
    if (!trained || jump == g.kinks.end()) return {};
    return fmt::format("jumps at x = {}, where it has no gradient to learn by; only a teacher may jump",
                       jump->x);
  } catch (const InputError& error) {
    return error.what();
  }
}

Parameter activation_parameter(std::string name, std::string description, std::string_view usual) {
  Parameter parameter{.name = std::move(name),
                      .description = std::move(description),
                      .type = ParameterType::text,
                      .choices = {std::string(usual)}};
  for (const Activation& g : built_in_activations()) {
    if (g.name != usual) parameter.choices.push_back(g.name);
  }
  return parameter;
}

}  // namespace etasweep
