// A job's `vars`, and the names that its formulas may use.
#pragma once

#include <optional>
#include <string>

#include "job/tree.hpp"
#include "models/study.hpp"

namespace etasweep::job {

/// Appends a parameter for each usable name under `vars`, and one for the points' own networks if needed.
void declare_vars(const Node& root, Declaration& declared, Problems& problems);

/// The measure whose theory a formula may name.
inline constexpr const char* boundary_measure = "critical";

/// The theory columns of that measure that a formula for this parameter may name.
Names boundary_columns(const Declaration& declared, const Parameter& parameter);

/// Tells formulas from numbers, and checks them.
class FormulaReader {
 public:
  FormulaReader(const StudyHeader& header, Problems& problems) : header_(header), problems_(problems) {}

  /// Whether a scalar is meant as a formula, sound or not.
  bool is_formula(const Node& node, const Parameter& parameter) const;

  /// The names that it uses; nothing after reporting what is wrong with it.
  std::optional<Names> check(const Node& node, const Parameter& parameter) const;

 private:
  Names usable_names(const Parameter& parameter) const;
  std::string why_unusable(const std::string& name, const Parameter& parameter) const;

  const StudyHeader& header_;
  Problems& problems_;
};

/// Whether a formula in or below the node uses the name.
bool mentions(const Node& node, const std::string& name);

}  // namespace etasweep::job
