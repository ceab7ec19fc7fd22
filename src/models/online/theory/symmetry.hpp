// Units that may be permuted without changing the network. The flow keeps them so, and then needs only one
// order parameter for each kind of entry. No average involves more than four units, so four of each kind are
// enough to compute with, however many there are: a sum over the others is a sum over these, with counts.
#pragma once

#include <array>
#include <map>

#include "models/online/setup.hpp"

namespace etasweep::online {

class Symmetry {
 public:
  /// Members that may be permuted. A member is one field, or a student's and a teacher's that move together.
  struct Class {
    std::vector<std::vector<std::size_t>> members;  ///< Rising.
    double size = 1;                                ///< In the whole network.
    bool is_identical = false;                      ///< Its student units are one and the same vector.
  };

  using Pair = std::array<std::size_t, 2>;

  /// For each entry (a, b) with b ≤ a of a matrix over all fields, beside the fields that a sum holds fixed.
  struct PairTable {
    std::vector<Pair> sources;  ///< The first such entry that equals it.
    Matrix counts;
  };

  /// None.
  explicit Symmetry(std::size_t fields);
  Symmetry(std::size_t fields, std::vector<Class> classes);

  const std::vector<Class>& classes() const { return classes_; }
  const Class& class_of(std::size_t field) const { return classes_[places_[field].of_class]; }
  bool is_trivial() const { return is_trivial_; }

  /// Whether some class has more members than are at hand.
  bool is_sample() const { return is_sample_; }

  bool move_together(std::size_t a, std::size_t b) const {
    return places_[a].of_class == places_[b].of_class && places_[a].member == places_[b].member;
  }

  /// The first fields that a permutation takes these to.
  template <std::size_t Count>
  std::array<std::size_t, Count> first_like(std::array<std::size_t, Count> fields) const {
    if constexpr (Count == 2) {
      if (!first_pairs_.empty()) return first_pairs_[fields[0] * places_.size() + fields[1]];
    }
    if (!is_trivial_) move_to_first(fields);
    return fields;
  }

  /// The same for an entry of a symmetric matrix, with the larger index first.
  Pair first_entry(std::size_t a, std::size_t b) const;

  /// How many terms of a sum in the whole network one term here stands for. The sum holds the first `fixed`
  /// fields, and runs over the others.
  double count(std::initializer_list<std::size_t> fields, std::size_t fixed) const {
    return is_sample_ ? count_in_sample(fields, fixed) : 1;
  }

  /// For a sum that holds the entry (i, k), which must be its own first_entry.
  const PairTable& pairs_beside(std::size_t i, std::size_t k) const;

 private:
  struct Place {
    std::size_t of_class = 0;
    std::size_t member = 0;
    std::size_t slot = 0;
  };

  double count_in_sample(std::initializer_list<std::size_t> fields, std::size_t fixed) const;
  void move_to_first(std::span<std::size_t> fields) const;

  std::vector<Class> classes_;
  std::vector<Place> places_;
  std::vector<Pair> first_pairs_;  ///< Of a few fields, whose averages cost little more than finding these.
  bool is_trivial_ = true;
  bool is_sample_ = false;
  mutable std::map<Pair, PairTable> tables_;
};

/// All permutations that leave the teacher and the start as they are.
Symmetry symmetry_of_start(const Setup& setup);

/// The same for a state whose w and biases are a root, and so alike only within its error.
Symmetry symmetry_of_settled(Setup setup, OrderParameters state);

/// Whether such w and biases still have a symmetry.
bool has_symmetric_second_layer(const OrderParameters& state, const Symmetry& symmetry);

/// The permutations of all but the first `distinct` units of the student, and separately of the teacher if
/// those are alike.
Symmetry symmetry_of_plateau(const Setup& setup, std::size_t distinct);

/// A network cut down to a few members of each class.
class Sample {
 public:
  /// Unless it `cuts`, it keeps every unit.
  Sample(const Setup& network, Symmetry of_network, bool cuts);

  /// A state of the sample as one of the network.
  OrderParameters restored(const OrderParameters& state) const;

  Setup setup;
  Symmetry symmetry;

 private:
  std::size_t K_, M_;
  Symmetry of_network_;
  std::vector<std::size_t> places_;  ///< Of the network's fields in the sample.
};

}  // namespace etasweep::online
