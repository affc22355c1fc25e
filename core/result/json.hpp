// The one place that includes the JSON library, which is slow to compile: keep it out of other headers.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "result/result.hpp"

namespace hwlimits {

using Json = nlohmann::ordered_json;

/// Copying or printing a far deeper tree would overflow the stack.
inline constexpr std::size_t max_nesting = 32;
/// Objects keep their order, so each key is sought among all before it.
inline constexpr std::size_t max_keys = 4096;

/// Throws BadInput past either limit. It checks the text, before any tree is built.
void refuse_oversized_json(std::string_view text);

/// Bytes that are not UTF-8, as a host or file name may hold, become U+FFFD.
inline std::string dump(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Json json_of(const Value& value);
Json json_of(const MetricSpec& spec);
/// Throws BadInput that names the key.
MetricSpec metric_spec_in(const Json& json);

/// An array, also when there are no items.
template <class Items, class Convert>
Json list_of(const Items& items, Convert convert) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(convert(item));
  return list;
}

}  // namespace hwlimits
