#include "query/fields.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"

namespace etasweep::query {
namespace {

/// In format 1, all that is known about a missing value is why its point failed.
std::string stored_name(const StudyReader& study, const std::string& name) {
  return name == "note" && !study.has(name) ? "message" : name;
}

}  // namespace

Field::Field(const StudyReader& study, const std::string& name)
    : name_(name),
      dataset_(study.dataset(stored_name(study, name))),
      role_(attribute("role")),
      axes_(study.dimensions(stored_name(study, name))),
      is_text_(dataset_.is_text()),
      row_size_(dataset_.row_size()) {
  h5::Shape expected;
  for (const std::string& axis : axes_) expected.push_back(study.dataset(axis).rows());
  if (expected != shape()) {
    throw IoError(
        fmt::format("the archive is damaged: {} does not have the shape of its axes", dataset_.path()));
  }
  for (const std::string& choice : split(attribute("choices"), ' ')) code_of(choice);
  if (role_ == "runs") runs_ = study.dataset("runs");
  if (name == "status") labels_ = {"pending", "done", "failed"};  // In the order of Status.
}

Column Field::column() const {
  return {.name = name_,
          .is_result = role_ == "result" || role_ == "runs",
          .labels = is_text_ || !labels_.empty() ? &labels_ : nullptr};
}

Vocabulary Field::vocabulary() {
  if (is_text_ && attribute("type") != "choice") levels();  // Reading is the only way to learn its words.
  Vocabulary vocabulary{.words_only = is_text_};
  for (const std::string& label : labels_) {
    vocabulary.words.push_back({label, static_cast<double>(vocabulary.words.size())});
  }
  for (const std::string& alias : split(attribute("aliases"), ' ')) {
    const std::size_t equals = alias.find('=');
    const std::optional<double> value = parse_number(alias.substr(equals + 1));
    if (value) vocabulary.words.push_back({alias.substr(0, equals), *value});
  }
  return vocabulary;
}

std::vector<double> Field::levels() {
  std::vector<double> values;
  for (std::size_t row = 0; row < dataset_.rows(); ++row) {
    if (values.empty() || !same_value(values.back(), at(row))) values.push_back(at(row));
  }
  std::sort(values.begin(), values.end(), value_before);
  values.erase(std::unique(values.begin(), values.end(), same_value), values.end());
  return values;
}

// Text costs some fifty times as much as a number, so little of it is read ahead.
void Field::load(std::size_t row) {
  const std::size_t cells = is_text_ ? 512 : 16384;
  const std::size_t rows = std::clamp<std::size_t>(cells / std::max<std::size_t>(dataset_.row_size(), 1), 1,
                                                   dataset_.rows() - row);
  if (is_text_) {
    window_.clear();
    for (const std::string& text : dataset_.texts(row, rows)) window_.push_back(code_of(text));
  } else {
    const h5::Dataset held =
        runs_ ? dataset_.narrowed(static_cast<std::size_t>(std::ranges::max(runs_->numbers(row, rows))))
              : dataset_;
    window_ = held.numbers(row, rows);
    row_size_ = held.row_size();
  }
  first_row_ = row;
  window_rows_ = rows;
}

double Field::code_of(const std::string& label) {
  const auto [entry, added] = codes_.try_emplace(label, labels_.size());
  if (added) labels_.push_back(label);
  return static_cast<double>(entry->second);
}

Fields::Fields(StudyReader study) : study_(std::move(study)), names_(study_.group().members()) {
  std::erase_if(names_, [&](const std::string& name) { return study_.group().has_group(name); });
  if (!has("note") && has("message")) names_.emplace_back("note");
}

bool Fields::has(const std::string& name) const {
  return std::find(names_.begin(), names_.end(), name) != names_.end();
}

Field& Fields::operator[](const std::string& name) {
  if (has(name)) {
    std::unique_ptr<Field>& field = opened_[name];
    if (!field) field = std::make_unique<Field>(study_, name);
    return *field;
  }
  const std::vector<std::string> parameters = study_.parameters();
  const std::vector<std::string> results = study_.columns();
  std::vector<std::string> others;
  std::vector<std::string> statistics;
  for (const std::string& known : names_) {
    const auto among = [&](const auto& names) { return std::count(names.begin(), names.end(), known) > 0; };
    if (!among(parameters) && !among(results)) others.push_back(known);
    if (known.starts_with(name + '_') && !known.ends_with("_count")) statistics.push_back(known);
  }
  const std::string hint = statistics.empty() ? suggestion(name, names_)
                                              : fmt::format("; did you mean {}?", join(statistics, " or "));
  throw InputError(fmt::format(
      "study '{}' has no column '{}'{}\n  parameters: {}\n  results: {}\n  others: {}", study_.name(), name,
      hint, join(parameters, ", "), join(results, ", "), join(others, ", ")));
}

}  // namespace etasweep::query
