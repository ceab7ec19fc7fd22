#include "models/online/theory/symmetry.hpp"

#include <algorithm>
#include <numeric>

#include "numerics/norms.hpp"

namespace etasweep::online {
namespace {

using Member = std::vector<std::size_t>;
using Classes = std::vector<Symmetry::Class>;

constexpr std::size_t sampled_members = 4;

Classes single_fields(std::size_t fields) {
  Classes classes;
  for (std::size_t a = 0; a < fields; ++a) classes.push_back({.members = {{a}}});
  return classes;
}

Symmetry::Pair first_of(Symmetry::Pair one, Symmetry::Pair other) {
  return std::min(Symmetry::Pair{std::max(one[0], one[1]), std::min(one[0], one[1])},
                  Symmetry::Pair{std::max(other[0], other[1]), std::min(other[0], other[1])});
}

/// The teacher and the start, as one list of fields.
class Network {
 public:
  explicit Network(const Setup& setup)
      : setup_(setup), fields_(joint_fields(setup, setup.start)), weights_(setup.start.w) {
    weights_.insert(weights_.end(), setup.v.begin(), setup.v.end());
  }

  /// Looks at the fields from `first` on.
  bool may_swap(const Member& one, const Member& other, std::size_t first = 0) const {
    std::vector<std::size_t> image(weights_.size());
    std::iota(image.begin(), image.end(), 0);
    for (std::size_t slot = 0; slot < one.size(); ++slot) std::swap(image[one[slot]], image[other[slot]]);
    for (const std::size_t a : one) {
      if (weights_[a] != weights_[image[a]] || fields_.mean[a] != fields_.mean[image[a]]) return false;
      for (std::size_t b = first; b < image.size(); ++b) {
        if (fields_.covariance(a, b) != fields_.covariance(image[a], image[b])) return false;
      }
    }
    return true;
  }

  Classes sort(const std::vector<Member>& members) const {
    Classes classes;
    for (const Member& member : members) {
      const auto own =
          std::ranges::find_if(classes, [&](const auto& c) { return may_swap(c.members[0], member); });
      (own == classes.end() ? classes.emplace_back() : *own).members.push_back(member);
    }
    return classes;
  }

  Symmetry finish(Classes classes, bool finds_identical) const {
    for (Symmetry::Class& each : classes) {
      each.size = 0;
      for (const Member& member : each.members) each.size += setup_.stands_for[member[0]];
      const std::size_t i = each.members.front()[0];
      const std::size_t k = each.members.back()[0];
      each.is_identical =
          finds_identical && k < setup_.K && fields_.covariance(i, k) == fields_.covariance(i, i);
    }
    return {weights_.size(), std::move(classes)};
  }

 private:
  const Setup& setup_;
  Fields fields_;
  std::vector<double> weights_;
};

std::vector<Member> fields_between(std::size_t first, std::size_t end) {
  std::vector<Member> members;
  for (std::size_t a = first; a < end; ++a) members.push_back({a});
  return members;
}

Matrix entries_of(const Matrix& matrix, std::span<const std::size_t> rows,
                  std::span<const std::size_t> columns) {
  Matrix part(rows.size(), columns.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (std::size_t k = 0; k < columns.size(); ++k) part(i, k) = matrix(rows[i], columns[k]);
  }
  return part;
}

std::vector<double> entries_of(const std::vector<double>& values, std::span<const std::size_t> places) {
  std::vector<double> part;
  for (const std::size_t place : places) part.push_back(values[place]);
  return part;
}

double distance_of_units(const OrderParameters& state, std::size_t i, std::size_t k) {
  return relative_distance({state.w[i], state.bias[i]}, {state.w[k], state.bias[k]});
}

}  // namespace

Symmetry::Symmetry(std::size_t fields) : Symmetry(fields, single_fields(fields)) {}

Symmetry::Symmetry(std::size_t fields, std::vector<Class> classes)
    : classes_(std::move(classes)), places_(fields) {
  for (std::size_t c = 0; c < classes_.size(); ++c) {
    const auto& members = classes_[c].members;
    is_trivial_ = is_trivial_ && members.size() == 1;
    is_sample_ = is_sample_ || classes_[c].size > static_cast<double>(members.size());
    for (std::size_t m = 0; m < members.size(); ++m) {
      for (std::size_t slot = 0; slot < members[m].size(); ++slot) places_[members[m][slot]] = {c, m, slot};
    }
  }
  constexpr std::size_t most_tabulated = 16;
  for (std::size_t j = 0; !is_trivial_ && fields <= most_tabulated && j < fields * fields; ++j)
    move_to_first(first_pairs_.emplace_back(Pair{j / fields, j % fields}));
}

void Symmetry::move_to_first(std::span<std::size_t> fields) const {
  std::array<Place, sampled_members> seen;
  std::size_t count = 0;
  for (std::size_t& field : fields) {
    const Place place = places_[field];
    std::size_t rank = 0;
    std::size_t j = 0;
    for (; j < count && (seen[j].of_class != place.of_class || seen[j].member != place.member); ++j)
      rank += seen[j].of_class == place.of_class ? 1 : 0;
    if (j == count) seen[count++] = place;
    field = classes_[place.of_class].members[rank][place.slot];
  }
}

Symmetry::Pair Symmetry::first_entry(std::size_t a, std::size_t b) const {
  return first_of(first_like(Pair{a, b}), first_like(Pair{b, a}));
}

double Symmetry::count_in_sample(std::initializer_list<std::size_t> fields, std::size_t fixed) const {
  double product = 1;
  std::array<std::size_t, sampled_members> seen{};
  std::size_t distinct = 0;
  for (std::size_t j = 0; j < fields.size(); ++j) {
    const std::size_t field = fields.begin()[j];
    const auto earlier = std::span(seen).first(distinct);
    if (std::ranges::any_of(earlier, [&](std::size_t a) { return move_together(a, field); })) continue;
    const Class& own = class_of(field);
    const auto taken = static_cast<double>(
        std::ranges::count_if(earlier, [&](std::size_t a) { return &class_of(a) == &own; }));
    if (j >= fixed) product *= (own.size - taken) / (static_cast<double>(own.members.size()) - taken);
    seen[distinct++] = field;
  }
  return product;
}

const Symmetry::PairTable& Symmetry::pairs_beside(std::size_t i, std::size_t k) const {
  const auto [entry, is_new] = tables_.try_emplace(is_trivial_ ? Pair{} : Pair{i, k});
  PairTable& table = entry->second;
  if (!is_new) return table;
  const std::size_t size = places_.size();
  table = {std::vector<Pair>(size * size), Matrix(size, size)};
  for (std::size_t a = 0; a < size; ++a) {
    for (std::size_t b = 0; b <= a; ++b) {
      const auto one = first_like(std::array{k, i, a, b});
      const auto other = first_like(std::array{k, i, b, a});
      table.sources[a * size + b] = first_of({one[2], one[3]}, {other[2], other[3]});
      table.counts(a, b) = count({i, k, a, b}, 2);
    }
  }
  return table;
}

Symmetry symmetry_of_start(const Setup& setup) {
  const Network network(setup);
  Classes classes = network.sort(fields_between(0, setup.K));
  for (Symmetry::Class& each : network.sort(fields_between(setup.K, setup.K + setup.M)))
    classes.push_back(std::move(each));

  // A unit that is like no other may still change places if its teacher unit goes with it.
  std::vector<Member> pairs;
  for (std::size_t n = 0; n < std::min(setup.K, setup.M); ++n) {
    const auto is_half = [&](const Symmetry::Class& c) {
      return c.members.size() == 1 && (c.members[0][0] == n || c.members[0][0] == setup.K + n);
    };
    if (std::ranges::count_if(classes, is_half) < 2) continue;
    std::erase_if(classes, is_half);
    pairs.push_back({n, setup.K + n});
  }
  for (Symmetry::Class& each : network.sort(pairs)) classes.push_back(std::move(each));
  return network.finish(std::move(classes), true);
}

Symmetry symmetry_of_settled(Setup setup, OrderParameters state) {
  for (std::size_t i = 0; i < setup.K; ++i) {
    for (std::size_t k = 0; k < i; ++k) {
      if (distance_of_units(state, i, k) > 1e-6) continue;
      state.w[i] = state.w[k];
      state.bias[i] = state.bias[k];
    }
  }
  setup.start = std::move(state);
  return symmetry_of_start(setup);
}

bool has_symmetric_second_layer(const OrderParameters& state, const Symmetry& symmetry) {
  for (std::size_t i = 0; i < state.w.size(); ++i) {
    if (distance_of_units(state, i, symmetry.first_like(std::array{i})[0]) > 1e-4) return false;
  }
  return true;
}

Symmetry symmetry_of_plateau(const Setup& setup, std::size_t distinct) {
  const Network network(setup);
  const std::vector<Member> teachers = fields_between(setup.K, setup.K + setup.M);
  const bool are_alike = std::ranges::all_of(
      teachers, [&](const Member& n) { return network.may_swap(teachers[0], n, setup.K); });
  Classes classes;
  const auto add = [&](std::size_t first, std::size_t units, std::size_t singles) {
    for (std::size_t j = 0; j < singles; ++j) classes.push_back({.members = {{first + j}}});
    if (singles < units) classes.push_back({.members = fields_between(first + singles, first + units)});
  };
  add(0, setup.K, distinct);
  add(setup.K, setup.M, are_alike ? distinct : setup.M);
  return network.finish(std::move(classes), distinct == 0);
}

Sample::Sample(const Setup& network, Symmetry of_network, bool cuts)
    : setup(network), symmetry(of_network), K_(network.K), M_(network.M), of_network_(std::move(of_network)) {
  Classes classes = symmetry.classes();
  std::vector<std::size_t> kept;
  for (Symmetry::Class& each : classes) {
    if (cuts && each.members.size() > sampled_members) each.members.resize(sampled_members);
    for (const Member& member : each.members) kept.insert(kept.end(), member.begin(), member.end());
  }
  if (kept.size() == K_ + M_) return;
  std::ranges::sort(kept);
  places_.resize(K_ + M_);
  for (std::size_t j = 0; j < kept.size(); ++j) places_[kept[j]] = j;
  for (Symmetry::Class& each : classes) {
    for (Member& member : each.members)
      std::ranges::transform(member, member.begin(), [&](std::size_t a) { return places_[a]; });
  }
  symmetry = Symmetry(kept.size(), std::move(classes));

  const std::vector<std::size_t> students(kept.begin(), std::ranges::lower_bound(kept, K_));
  std::vector<std::size_t> teachers;
  for (std::size_t j = students.size(); j < kept.size(); ++j) teachers.push_back(kept[j] - K_);
  setup.K = students.size();
  setup.M = teachers.size();
  setup.T = entries_of(network.T, teachers, teachers);
  setup.v = entries_of(network.v, teachers);
  setup.phi = entries_of(network.phi, teachers);
  const OrderParameters& start = network.start;
  setup.start = {entries_of(start.Q, students, students), entries_of(start.R, students, teachers),
                 entries_of(start.w, students), entries_of(start.bias, students)};
  setup.stands_for.clear();
}

OrderParameters Sample::restored(const OrderParameters& state) const {
  if (places_.empty()) return state;
  OrderParameters whole{Matrix(K_, K_), Matrix(K_, M_)};
  for (std::size_t i = 0; i < K_; ++i) {
    for (std::size_t a = 0; a < K_ + M_; ++a) {
      const auto [unit, other] = of_network_.first_like(std::array{i, a});
      if (a < K_) whole.Q(i, a) = state.Q(places_[unit], places_[other]);
      if (a >= K_) whole.R(i, a - K_) = state.R(places_[unit], places_[other] - setup.K);
      if (a > 0) continue;
      whole.w.push_back(state.w[places_[unit]]);
      whole.bias.push_back(state.bias[places_[unit]]);
    }
  }
  return whole;
}

}  // namespace etasweep::online
