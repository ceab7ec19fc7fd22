#include "job/job.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <map>

#include "core/text.hpp"
#include "formula/formula.hpp"
#include "job/adaptive.hpp"
#include "job/keys.hpp"
#include "job/points.hpp"
#include "job/settings.hpp"

namespace etasweep {
namespace job {
namespace {

struct JobText {
  std::string_view source;
  std::string bytes;
};

void report_file_size(std::string_view source, const std::string& size, Problems& problems) {
  problems.add({source},
               fmt::format("the file has {} bytes, but the limit for a job is {}; write long lists as ranges",
                           size, format_count(max_file_bytes)));
}

/// Reads pipes as well as files, and never much more than the limit.
std::optional<std::string> read_bytes(const std::string& path, Problems& problems) {
  const auto close = [](std::FILE* open) { std::fclose(open); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rb"));
  std::string bytes;
  char buffer[1 << 16];
  while (file && bytes.size() <= max_file_bytes && std::feof(file.get()) == 0 &&
         std::ferror(file.get()) == 0) {
    bytes.append(buffer, std::fread(buffer, 1, sizeof buffer, file.get()));
  }
  if (!file || std::ferror(file.get()) != 0) {
    problems.add({path}, "cannot read this job file: " + std::generic_category().message(errno));
  } else if (bytes.starts_with("\x89HDF")) {
    problems.add({path}, "this is an HDF5 archive, not a job file; name the archive with -o");
  } else if (bytes.size() > max_file_bytes) {
    std::error_code unknown;
    const auto size = std::filesystem::file_size(path, unknown);
    report_file_size(path, unknown ? "at least " + format_count(bytes.size()) : format_count(size), problems);
  } else {
    return bytes;
  }
  return std::nullopt;
}

/// Of an entry that holds an anchor. Jobs from before a key was added may use its name for just that purpose.
bool is_meant_as_key(const Node& entry, const Node& root, const Model* model) {
  if (entry.key == "search" || entry.key == "refine") return entry.is_map() && entry.find("over") != nullptr;
  if (entry.key == "precision" && model != nullptr) {
    const std::string first = entry.children().empty() ? "" : entry.children().front().key;
    return std::ranges::any_of(model->declaration().measures, [&](const Measure& measure) {
      return std::ranges::any_of(measure.quantities, [&](const Quantity& quantity) {
        return contains({quantity.name, quantity.name + "_mean", quantity.name + "_sem"}, first);
      });
    });
  }
  if (entry.key != "vars") return contains(top_level_keys(), entry.key);
  return std::ranges::any_of(entry.children(), [&](const Node& var) { return mentions(root, var.key); });
}

/// The top-level map, less the entries that are there only for editors or to hold anchors.
std::optional<Node> parse_root(const JobText& text, const Models& models, Problems& problems) {
  const std::optional<Document> document = parse_document(text.bytes, text.source, true, problems);
  if (!document) return std::nullopt;
  if (!document->root.is_map()) {
    problems.add(document->root.place,
                 fmt::format("the job is {}, but must be a map with the keys model, measure and params, each "
                             "written as 'key: value'",
                             document->root.shown()));
    return std::nullopt;
  }
  Node root = with_canonical_keys(document->root, top_level_keys(), problems);
  std::vector<Node> entries(root.children().begin(), root.children().end());
  const Node* name = root.find("model");
  const Model* model = name != nullptr ? models.find(name->text) : nullptr;
  const Names misplaced = model != nullptr ? parameter_names(model->declaration()) : Names();
  std::erase_if(entries, [&](const Node& entry) {
    const bool holds_anchor = document->anchor_keys.contains(entry.key) &&
                              !is_meant_as_key(entry, root, model) && !contains(misplaced, entry.key);
    return holds_anchor || entry.key == "$schema" || entry.key.starts_with("x-");
  });
  root.set_children(std::move(entries));
  return root;
}

void add_default_name(Node& root) {
  if (root.find("name") != nullptr) return;
  const Place file{root.place.source};
  std::vector<Node> entries = {{.kind = Node::Kind::scalar,
                                .place = file,
                                .text = std::string(trim(std::filesystem::path(file.source).stem().string())),
                                .key = "name",
                                .key_place = file}};
  entries.insert(entries.end(), root.children().begin(), root.children().end());
  root.set_children(std::move(entries));
}

/// Goes on past each problem for as long as it can, to find the others.
Study read_study(Node root, const Models& models, std::size_t most_points, Problems& problems) {
  Study study;
  AdaptiveReader adaptive(problems);
  adaptive.add_searched_axis(root, models);
  study.header = read_header(root, models, problems);
  study.source = root.place.source;
  const bool has_model = study.header.model != nullptr;
  const Sampling sampling =
      read_sampling(root, {}, has_model ? study.header.declaration() : Declaration(), problems);
  if (!has_model) return study;
  Grid grid = read_grid(root, sampling, study.header, models, problems);
  if (!study.header.measure.empty()) adaptive.read(root, study.header, grid, most_points);
  if (grid.complete && !study.header.measure.empty()) expand_points(root, grid, most_points, study, problems);
  adaptive.finish(root, study);
  if (problems.count() == 0) study.resolved_job = to_yaml(adaptive.without_searched_axis(root));
  return study;
}

std::vector<Study> read_texts(const std::vector<JobText>& texts, const Models& models,
                              const std::vector<std::string>& setting_texts, std::size_t most_points,
                              Problems& problems) {
  const Settings settings(setting_texts, problems);
  std::vector<Node> roots;
  for (const JobText& text : texts) {
    if (std::optional<Node> root = parse_root(text, models, problems)) roots.push_back(std::move(*root));
  }
  settings.apply(roots, models);

  std::vector<Study> studies;
  std::map<std::string, std::string> source_of_name;
  for (Node& root : roots) {
    add_default_name(root);
    const Study& study = studies.emplace_back(read_study(root, models, most_points, problems));
    const auto [first, added] = source_of_name.emplace(study.header.name, study.source);
    if (added || study.header.name.empty()) continue;
    problems.add(
        root.find("name")->place,
        fmt::format("the name '{}' is already that of the study in {}; give each job a 'name:' of its own",
                    study.header.name, first->second));
  }
  problems.throw_if_any();
  return studies;
}

}  // namespace
}  // namespace job

std::vector<Study> read_jobs(const std::vector<std::string>& files, const Models& models,
                             const std::vector<std::string>& settings, std::size_t max_points) {
  job::Problems problems;
  std::vector<job::JobText> texts;
  for (const std::string& file : files) {
    if (auto bytes = job::read_bytes(file, problems)) texts.push_back({file, std::move(*bytes)});
  }
  return job::read_texts(texts, models, settings, max_points, problems);
}

Study read_job_text(const std::string& text, const std::string& source, const Models& models,
                    const std::vector<std::string>& settings, std::size_t max_points) {
  job::Problems problems;
  return std::move(job::read_texts({{source, text}}, models, settings, max_points, problems).front());
}

}  // namespace etasweep
