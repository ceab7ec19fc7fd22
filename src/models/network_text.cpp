#include "models/network_text.hpp"

#include <map>
#include <nlohmann/json.hpp>

#include "core/json.hpp"
#include "core/text.hpp"
#include "formula/formula.hpp"

namespace etasweep {
namespace {

Json entry_of(const WrittenArray& written, std::size_t index) {
  if (!written.formulas[index].empty()) return written.formulas[index];
  return Json::parse(format_number(written.array.values[index] + 0.0));  // 1 and not 1.0, as people write it.
}

}  // namespace

std::string network_text(const std::vector<WrittenArray>& arrays) {
  std::map<std::string, Json> sorted;
  for (const WrittenArray& written : arrays) {
    const NetworkArray& array = written.array;
    Json& rows = sorted[array.name];
    for (std::size_t i = 0; i < array.values.size(); ++i)
      (array.columns == 0 ? rows : rows[i / array.columns]).push_back(entry_of(written, i));
  }
  return json_line(sorted);
}

std::shared_ptr<const NetworkArray> own_array(const Point& point, std::string_view parameter) {
  const std::size_t index = find_parameter(point.schema(), network_text_name);
  if (index == point.schema().size() || std::isnan(point.values()[index])) return nullptr;
  thread_local std::map<double, Json> parsed;
  Json& arrays = parsed[point.values()[index]];
  if (arrays.is_null()) arrays = Json::parse(point.text(network_text_name));
  const auto rows = arrays.find(std::string(parameter));
  if (rows == arrays.end()) return nullptr;

  auto array = std::make_shared<NetworkArray>();
  array->name = parameter;
  array->rows = rows->size();
  array->columns = rows->front().is_array() ? rows->front().size() : 0;
  for (const Json& row : *rows) {
    for (const Json& entry : row) {  // A number is a row of itself.
      array->values.push_back(entry.is_string() ? evaluate_at(entry.get_ref<const std::string&>(), point)
                                                : entry.get<double>());
    }
  }
  return array;
}

}  // namespace etasweep
