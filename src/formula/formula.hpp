// The one formula language of job files, schedules and activations (docs/jobs.md). A formula is compiled by
// muparser, and can do nothing but arithmetic.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/point.hpp"

namespace etasweep {

/// An object serves one thread at a time.
class Formula {
 public:
  /// Over the names that the text uses. Throws InputError, which says what is wrong and not where.
  explicit Formula(std::string_view text);

  /// Over these names, and refuses any other.
  Formula(std::string_view text, const std::vector<std::string>& variables);

  Formula(Formula&&) noexcept;
  Formula& operator=(Formula&&) noexcept;
  ~Formula();

  /// The names that the text uses, sorted.
  const std::vector<std::string>& names() const;

  /// `values` has one number for each variable.
  double operator()(std::span<const double> values) const;

  /// The same, rounded as the values of a range are.
  double rounded_value(std::span<const double> values) const;

 private:
  struct Compiled;
  std::unique_ptr<Compiled> compiled_;
};

/// The rounded value at a point of a formula in its parameters. Each thread compiles a text once.
double evaluate_at(const std::string& text, const Point& point);

/// Whether a formula could use the text as a name.
bool is_identifier(std::string_view text);

/// Whether the language itself uses the name, for a function or a constant.
bool is_reserved_in_formulas(std::string_view name);

}  // namespace etasweep
