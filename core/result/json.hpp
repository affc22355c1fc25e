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

/// A tree takes 16 bytes or more for each value, so a large text of tiny values would take many times its size.
/// The densest results and logs have about 10 bytes of text for each.
inline constexpr std::size_t most_tiny_values = 1'000'000;
inline constexpr std::size_t least_bytes_a_value = 6;

/// Throws BadInput past any of these limits. It checks the text, before any tree is built.
void refuse_oversized_json(std::string_view text);

/// Gives the `format` of a JSON object, also of one that is cut off after it, and nothing for any other text.
std::string format_named_in(std::string_view text);

/// Bytes that are not UTF-8, as a host or file name may hold, become U+FFFD. Every control character is escaped.
std::string dump(const Json& json, int indent = -1);

inline void to_json(Json& json, const Place& place) { json = place.text(); }

template <class Table>
void to_json(Json& json, const ListedId<Table>& id) {
  json = id.text();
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
