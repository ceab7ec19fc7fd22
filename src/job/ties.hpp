// The values of a point that follow from its others: by a formula, or as a default.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "formula/formula.hpp"
#include "job/grid.hpp"
#include "models/study.hpp"

namespace etasweep::job {

/// The theory of the boundary measure at the points of another, computed once for each.
class Boundaries {
 public:
  explicit Boundaries(const StudyHeader& study);

  /// Throws InputError if the model refuses the point, or has no finite value there.
  double value(const std::string& column, std::vector<double> point);

 private:
  StudyHeader header_;
  std::map<std::string, Values> known_;  // By the point's bytes.
};

/// For one choice among the formulas of a case. It serves one thread at a time.
class Ties {
 public:
  /// How a parameter gets its value: by a formula, from another parameter, or else freely.
  struct Rule {
    const WrittenFormula* formula = nullptr;
    bool copies_default = false;
  };

  /// One rule for each parameter. Nothing after reporting a cycle. `study` must outlive the ties.
  static std::optional<Ties> in_order(const StudyHeader& study, const std::vector<Rule>& rules,
                                      Boundaries& boundaries, Problems& problems);

  /// Sets the values that follow, and has the model normalise the point. Or else says why it cannot.
  std::optional<Problem> complete(std::vector<double>& point) const;

  /// Calls visit(tied parameter, a parameter that it follows), for the ties that go back to a formula.
  void for_each_tie(const std::function<void(std::size_t, std::size_t)>& visit) const;

 private:
  struct Step {
    std::size_t column = 0;
    std::string text;
    std::shared_ptr<const Formula> formula;  // Null for a copy.
    std::vector<std::size_t> inputs;         // For each name. One past the schema stands for a boundary.
    std::vector<std::size_t> needs;
  };

  Ties(const StudyHeader& study, Boundaries& boundaries) : study_(&study), boundaries_(&boundaries) {}
  Step step_for(std::size_t column, const std::vector<Rule>& rules) const;
  double value_of(const Step& step, const std::vector<double>& point) const;

  const StudyHeader* study_;
  Boundaries* boundaries_;
  std::vector<Step> steps_;
  mutable std::vector<double> arguments_;
};

}  // namespace etasweep::job
