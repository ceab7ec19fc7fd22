// The declaration that a job gives its study: its model's, with the job's own vars, texts and files.
#pragma once

#include "job/tree.hpp"
#include "models/models.hpp"

namespace etasweep::job {

/// The model that `model:` names: a built-in one, or the one in a file. Null after reporting why not.
const Model* find_model(const Node& root, const Models& models, Problems& problems);

/// Also makes the paths in the tree absolute, so that it means the same from any folder.
Declaration declare_study(Node& root, const Model& model, Problems& problems);

}  // namespace etasweep::job
