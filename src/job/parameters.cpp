#include "job/parameters.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "job/keys.hpp"
#include "job/network.hpp"

namespace etasweep::job {
namespace {

class GridReader {
 public:
  GridReader(StudyHeader& header, const Models& models, Problems& problems)
      : header_(header),
        declared_(std::make_shared<Declaration>(header.declaration())),
        model_(*declared_),
        models_(models),
        problems_(problems),
        formulas_(header, problems) {
    header.own_declaration = declared_;
    names_ = parameter_names(model_);
    names_in_case_ = names_;
    names_in_case_.insert(names_in_case_.end(), case_keys().begin(), case_keys().end());
  }

  Grid read(const Node& root, const Sampling& sampling) {
    grid_.params = read_section(section(root, "params"), false);
    grid_.params.sampling = sampling;
    read_vars(section(root, "vars"));
    read_network(section(root, "network"), grid_.params);
    if (const Node* cases = root.find("cases")) read_cases(*cases);
    if (grid_.cases.empty()) grid_.cases.push_back({.sampling = sampling});
    share_networks();
    if (!header_.measure.empty() && !misshapen_) report_missing(root);
    return std::move(grid_);
  }

 private:
  void report_shape(const Place& place, const std::string& message) {
    problems_.add(place, message);
    misshapen_ = true;
    grid_.complete = false;
  }

  /// An optional map under a top-level key.
  Node section(const Node& root, std::string_view key) {
    const Node* node = root.find(key);
    if (node == nullptr || node->is_null()) return {};
    if (node->is_map()) return *node;
    report_shape(node->place, fmt::format("{} is {}, but must be a map, with one 'name: value' on each "
                                          "indented line",
                                          key, node->shown()));
    return {};
  }

  void report_unknown(const Node& entry) {
    std::string hint = hint_or_list(entry.key, "parameters", names_);
    const Declaration* other = model_declaring(models_, entry.key);
    if (contains(top_level_keys(), entry.key)) {
      hint = "; it is a top-level key, so move it there, without indentation";
    } else if (other != nullptr) {
      const Parameter* time = header_.time_parameter();
      const bool means_time =
          time != nullptr && other->parameters[find_parameter(other->parameters, entry.key)].is_time;
      hint = fmt::format(" (it belongs to model {}){}", other->name,
                         means_time ? fmt::format("; the time here is '{}'", time->name)
                                    : fmt::format("; the parameters are {}", join(names_, ", ")));
    }
    problems_.add(entry.key_place, fmt::format("unknown parameter '{}' for model {}{}", excerpt(entry.key),
                                               model_.name, hint));
    for (const std::string& name : names_) {
      if (hint.find(fmt::format("'{}'", name)) == std::string::npos) continue;
      misspelt_.push_back(name);
      grid_.complete = false;
    }
  }

  /// The parameter that an entry gives, or null after reporting why it cannot be given.
  const Parameter* parameter_of(const Node& entry) {
    const std::size_t index = find_parameter(model_.parameters, entry.key);
    if (index == model_.parameters.size()) {
      if (!report_split_number(entry, problems_)) report_unknown(entry);
      return nullptr;
    }
    const Parameter& parameter = model_.parameters[index];
    if (header_.measure.empty() || parameter.used_by(header_.measure)) return &parameter;
    const std::string reason = parameter.unused_reason.empty() ? "it is for " + join(parameter.measures, ", ")
                                                               : parameter.unused_reason;
    problems_.add(entry.key_place, fmt::format("{} is not used by measure {}: {}; remove it", parameter.name,
                                               header_.measure, reason));
    return nullptr;
  }

  Section read_section(const Node& map, bool is_case) {
    Section part{.node = with_canonical_keys(map, is_case ? names_in_case_ : names_, problems_)};
    for (const Node& entry : part.node.children()) {
      if (is_case && contains(case_keys(), entry.key)) continue;
      const Parameter* parameter = parameter_of(entry);
      if (parameter == nullptr) continue;
      if (parameter->is_var && !is_case) {
        problems_.add(entry.key_place,
                      fmt::format("{} is given here and under vars; keep one of them", entry.key));
        continue;
      }
      add_axis(entry, *parameter, part);
    }
    return part;
  }

  void add_axis(const Node& entry, const Parameter& parameter, Section& part) {
    part.axes.push_back(read_axis(entry, parameter, formulas_, problems_));
    if (part.axes.back().count() == 0) grid_.complete = false;
  }

  void read_vars(const Node& map) {
    grid_.vars = map;
    for (const Node& entry : map.children()) {
      const std::size_t index = find_parameter(model_.parameters, entry.key);
      if (contains(names_, entry.key) && model_.parameters[index].is_var) {
        add_axis(entry, model_.parameters[index], grid_.params);
      } else {
        grid_.complete = false;  // Its name has been reported.
      }
    }
  }

  void read_cases(const Node& cases) {
    if (!cases.is_list() || cases.children().empty()) {
      report_shape(cases.place,
                   fmt::format("cases is {}, but must list maps, such as '- {{N: 100, runs: 50}}'; "
                               "or remove the key",
                               cases.is_list() ? "an empty list" : cases.shown()));
      return;
    }
    for (const Node& item : cases.children()) {
      if (!item.is_map()) {
        report_shape(
            item.place,
            fmt::format("this case is {}, but must be a map, such as {{N: 100, runs: 50}}", item.shown()));
        continue;
      }
      Section part = read_section(item, true);
      part.sampling = read_sampling(part.node, grid_.params.sampling, model_, problems_);
      read_network(section(part.node, "network"), part);
      grid_.cases.push_back(std::move(part));
    }
  }

  void report_given_twice(const Section& part, const Parameter& parameter) {
    if (const Axis* axis = part.axis(parameter)) {
      problems_.add(axis->place,
                    fmt::format("{} is given here and under network; keep one of them", parameter.name));
    }
  }

  void read_network(const Node& map, Section& part) {
    const std::size_t before = problems_.count();
    part.network = with_canonical_keys(map, names_, problems_);
    for (const Node& entry : part.network.children()) {
      const Parameter* parameter = parameter_of(entry);
      if (parameter == nullptr) continue;
      if (parameter->network == NetworkShape::none) {
        problems_.add(entry.key_place,
                      fmt::format("{} is no vector or matrix; move it from network to params", entry.key));
        misspelt_.push_back(entry.key);
        continue;
      }
      report_given_twice(part, *parameter);
      part.arrays.push_back(read_array(entry, *parameter, formulas_, problems_));
    }
    if (problems_.count() != before) grid_.complete = false;
  }

  /// The header gets the arrays that are alike for all points, and each case a text of its others.
  void share_networks() {
    std::vector<WrittenArray> with_formulas;
    for (const WrittenArray& written : grid_.params.arrays) {
      const Parameter& parameter = model_.parameters[find_parameter(model_.parameters, written.array.name)];
      for (const Section& one_case : grid_.cases) report_given_twice(one_case, parameter);
      if (std::ranges::all_of(written.formulas, &std::string::empty)) {
        header_.network.push_back(written.array);
      } else {
        with_formulas.push_back(written);
      }
    }
    std::ranges::sort(header_.network, {}, &NetworkArray::name);
    for (Section& one_case : grid_.cases) {
      std::vector<WrittenArray> own = one_case.arrays;
      for (const WrittenArray& written : with_formulas) {
        if (one_case.network.find(written.array.name) == nullptr) own.push_back(written);
      }
      if (own.empty() || !grid_.complete) continue;
      Parameter& text = declared_->parameters.at(find_parameter(model_.parameters, network_text_name));
      one_case.axes.push_back({.parameter = &text, .scalars = {text.learn(network_text(own))}});
    }
  }

  void report_missing(const Node& root) {
    for (const Parameter& parameter : model_.parameters) {
      if (!parameter.used_by(header_.measure) || !(parameter.required || parameter.is_time)) continue;
      if (contains(misspelt_, parameter.name)) continue;
      const auto lacks = [&](const Section& one_case) {
        return grid_.axis(one_case, parameter) == nullptr && !grid_.has_array(one_case, parameter);
      };
      const auto lacking = std::find_if(grid_.cases.begin(), grid_.cases.end(), lacks);
      if (lacking == grid_.cases.end()) continue;
      grid_.complete = false;
      if (root.find(parameter.name) != nullptr) continue;  // Already reported as misplaced.
      const bool everywhere = std::all_of(grid_.cases.begin(), grid_.cases.end(), lacks);
      const Place& params = grid_.params.node.key_place;
      problems_.add(
          everywhere ? (params.line > 0 ? params : root.place) : lacking->node.place,
          fmt::format("{} ({}) is required for measure {}; add it {}under params", parameter.name,
                      parameter.description, header_.measure, everywhere ? "" : "to this case or "));
    }
  }

  StudyHeader& header_;
  std::shared_ptr<Declaration> declared_;
  const Declaration& model_;
  const Models& models_;
  Problems& problems_;
  FormulaReader formulas_;
  Names names_;
  Names names_in_case_;
  Names misspelt_;  ///< Parameters that a reported key probably meant, and so are not also called missing.
  bool misshapen_ = false;
  Grid grid_;
};

}  // namespace

const Axis* Section::axis(const Parameter& parameter) const {
  for (const Axis& given : axes) {
    if (given.parameter == &parameter) return &given;
  }
  return nullptr;
}

const Axis* Grid::axis(const Section& one_case, const Parameter& parameter) const {
  const Axis* own = one_case.axis(parameter);
  return own != nullptr || has_array(one_case, parameter) ? own : params.axis(parameter);
}

bool Grid::has_array(const Section& one_case, const Parameter& parameter) const {
  return one_case.network.find(parameter.name) != nullptr || params.network.find(parameter.name) != nullptr;
}

Grid read_grid(const Node& root, const Sampling& sampling, StudyHeader& header, const Models& models,
               Problems& problems) {
  return GridReader(header, models, problems).read(root, sampling);
}

}  // namespace etasweep::job
