#include "api/setup.hpp"

#include <fmt/core.h>

#include <span>
#include <stdexcept>

#include "core/error.hpp"
#include "core/text.hpp"
#include "job/job.hpp"
#include "models/registry.hpp"
#include "yaml/document.hpp"

namespace etasweep::api {
namespace {

using yaml::Node;

Node scalar(std::string text) { return {.kind = Node::Kind::scalar, .text = std::move(text)}; }
Node scalar(double number) { return scalar(format_number(number)); }

template <class Items>
Node list_of(const Items& items) {
  std::vector<Node> children;
  children.reserve(items.size());
  for (const auto& item : items) children.push_back(scalar(item));
  Node list{.kind = Node::Kind::list};
  list.set_children(std::move(children));
  return list;
}

void put(Node& map, std::string key, Node value) {
  value.key = std::move(key);
  map.put(value);
}

Node network_node(const std::string& name, const Array& array) {
  const std::vector<std::size_t>& shape = array.shape;
  const std::span<const double> values = array.values;
  if (shape.size() == 1 && shape[0] == values.size()) return list_of(values);
  if (shape.size() != 2 || shape[1] == 0 || values.size() % shape[1] != 0 ||
      values.size() / shape[1] != shape[0]) {
    throw std::invalid_argument(
        fmt::format("{} under network must have one or two axes, whose sizes multiply to its {} values", name,
                    values.size()));
  }
  std::vector<Node> rows;
  rows.reserve(shape[0]);
  for (std::size_t row = 0; row < shape[0]; ++row)
    rows.push_back(list_of(values.subspan(row * shape[1], shape[1])));
  Node matrix{.kind = Node::Kind::list};
  matrix.set_children(std::move(rows));
  return matrix;
}

Node params_node(const Setup& setup) {
  Node params{.kind = Node::Kind::map};
  for (const auto& [name, value] : setup.params) {
    const auto* word = std::get_if<std::string>(&value);
    put(params, name, word != nullptr ? scalar(*word) : scalar(std::get<double>(value)));
  }
  const Model* model = all_models().find(setup.model);
  if (model == nullptr || setup.times.empty()) return params;
  for (const Parameter& parameter : model->declaration().parameters) {
    if (!parameter.is_time) continue;
    if (setup.params.contains(parameter.name)) {
      throw std::invalid_argument(parameter.name + " is given both in params and as times; keep one of them");
    }
    put(params, parameter.name, list_of(setup.times));
  }
  return params;
}

std::string job_text(const Setup& setup, std::uint64_t runs) {
  Node root{.kind = Node::Kind::map};
  put(root, "model", scalar(setup.model));
  put(root, "measure", scalar(setup.measure));
  put(root, "runs", scalar(std::to_string(runs)));
  put(root, "seed", scalar(std::to_string(setup.seed)));
  put(root, "engine", scalar(setup.engine));
  put(root, "keep", list_of(setup.keep));
  put(root, "paired", list_of(setup.paired));
  put(root, "params", params_node(setup));
  Node network{.kind = Node::Kind::map};
  for (const auto& [name, array] : setup.network) put(network, name, network_node(name, array));
  if (!setup.network.empty()) put(root, "network", network);
  return yaml::to_yaml(root);
}

/// The caller never saw the job text, so "setup:3:7: " would tell them nothing.
std::string without_places(std::string_view problems) {
  std::vector<std::string> lines = split(problems, '\n');
  for (std::string& line : lines) line.erase(0, line.find(' ') + 1);
  return join(lines, "\n");
}

}  // namespace

std::vector<std::size_t> shape_of(const Slot& slot) {
  std::vector<std::size_t> shape;
  if (slot.quantity->over_time) shape.push_back(slot.times);
  if (!slot.quantity->dimensions.empty()) shape.push_back(slot.rows);
  if (slot.quantity->dimensions.size() > 1) shape.push_back(slot.columns);
  return shape;
}

Study study_of(const Setup& setup, std::uint64_t runs) { return study_of_text(job_text(setup, runs)); }

Study study_of_text(const std::string& job) {
  try {
    return read_job_text(job, "setup", all_models());
  } catch (const InputError& error) {
    throw std::invalid_argument(without_places(error.what()));
  }
}

}  // namespace etasweep::api
