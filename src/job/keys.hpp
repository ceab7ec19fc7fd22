// The keys of a job file, and how a key that a user wrote is matched to one.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "job/tree.hpp"
#include "models/models.hpp"

namespace etasweep::job {

const Names& top_level_keys();

/// The top-level keys that a case may set for itself.
const Names& case_keys();

Names measure_names(const Declaration& model);
Names parameter_names(const Declaration& model);

/// The words that `engine` takes for this model.
Names engine_words(const Declaration& model);

/// The words that `keep` takes for this measure.
Names keep_words(const Measure& measure);

/// The first model that declares a parameter of exactly this name, or null.
const Declaration* model_declaring(const Models& models, std::string_view parameter);

/// The name that `word` is, in any case. But t, which is a time wherever it stands, is never taken for T.
std::optional<std::string> match_name(std::string_view word, const Names& names);

/// The name that a scalar is. Otherwise reports "<what> is 'x', but must be one of ...".
std::optional<std::string> read_word(const Node& node, std::string_view what, const Names& names,
                                     Problems& problems);

/// The map with its keys spelt as in `names`. Other keys stay; two spellings of one key are a problem.
Node with_canonical_keys(Node map, const Names& names, Problems& problems);

/// Reports the entry that the digits after a decimal comma become in {from: 0,5}. False for any other entry.
bool report_split_number(const Node& entry, Problems& problems);

}  // namespace etasweep::job
