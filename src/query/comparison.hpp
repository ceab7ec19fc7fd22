// Simulation against theory: z-scores, the worst points, and the limit of infinite size.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "query/fields.hpp"

namespace etasweep::query {

/// A mean, and the theory that it is held against.
struct Pairing {
  std::string quantity;
  std::string theory;       ///< The column's name.
  std::string finite_size;  ///< As in the archive.
};

/// One value against its theory, or at infinite size the limit of several.
struct Score {
  std::vector<double> where;  ///< A cell for each of Comparison::coordinates.
  double mean = 0;
  double error = 0;
  double theory = 0;
  double z = 0;
  double power = not_a_number;  ///< Of a limit: the leading power of 1/size.
  double sizes = 1;             ///< Of a limit: how many sizes went into it.
};

/// Statistics of a set of z-scores.
struct Tally {
  std::size_t count = 0;
  std::size_t beyond_3 = 0;
  double sum = 0;
  double sum_of_squares = 0;
  double least_p = 1;  ///< The least two-sided probability of any one of them.
  double largest = not_a_number;

  /// The error of a mean of few runs is itself uncertain, so z follows Student's law.
  void add(double z, double runs);

  /// Whether the worst would be this bad by chance in one comparison of a thousand or more (Bonferroni, which
  /// holds however the scores are correlated).
  bool is_plausible() const { return least_p * static_cast<double>(count) >= 1e-3; }
};

enum class Verdict { nothing_to_compare, agrees, agrees_in_the_limit, differs_at_this_size, differs };

struct Summary {
  Pairing pairing;
  bool extrapolates = false;  ///< Whether the theory is the limit of a size that the study has.
  Tally values;
  Tally limits;
  Tally unextrapolated;       ///< The values that went into no limit.
  std::size_t undefined = 0;  ///< Left out: the mean, its error or the theory is not finite.
  std::size_t partial = 0;    ///< Left out: the mean lacks some runs, or has censored ones.
  std::size_t no_spread = 0;  ///< Left out: all runs give one value, and theory another.
  std::vector<Score> worst_values;
  std::vector<Score> worst_limits;

  Verdict verdict() const;
};

class Comparison {
 public:
  /// `where` may name parameters, the time and results. `fields` must outlive this.
  Comparison(Fields& fields, std::vector<std::string> where);

  const std::string& study() const { return fields_.study().name(); }
  const std::vector<Pairing>& pairings() const { return pairings_; }

  /// The parameter in whose limit the theory holds, such as N; empty if there is none.
  const std::string& size() const { return size_; }

  /// The parameters, the time, and any further axes. A quantity without such an axis is NaN there.
  const std::vector<Column>& coordinates() const { return coordinates_; }

  /// Whether a coordinate has more than one value in the study.
  bool varies(const Column& coordinate) { return fields_[coordinate.name].levels().size() > 1; }

  /// Keeps the `worst` values and limits. `visit`, if given, sees every score.
  Summary compare(const Pairing& pairing, std::size_t worst,
                  const std::function<void(const Score&)>& visit = {});

 private:
  Fields& fields_;
  std::vector<std::string> where_;
  std::string size_;
  std::vector<Pairing> pairings_;
  std::vector<Column> coordinates_;
};

}  // namespace etasweep::query
