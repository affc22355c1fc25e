#include "result/json_node.hpp"
#include "support/text.hpp"
#include "support/unicode.hpp"

namespace hwlimits {
namespace {

/// Visits each bracket, comma and colon outside the strings. A bracket has the depth of what it encloses.
template <class Visit>
void for_each_mark(std::string_view text, Visit visit) {
  std::size_t depth = 0;
  bool quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '"') quoted = !quoted;
    if (quoted && letter == '\\') ++at;
    if (quoted) continue;
    const bool opens = letter == '[' || letter == '{';
    const bool closes = letter == ']' || letter == '}';
    if (opens) ++depth;
    if (opens || closes || letter == ',' || letter == ':') visit(at, depth);
    if (closes && depth > 0) --depth;
  }
}

}  // namespace

std::optional<Value> JsonNode::value_in(const Json& json) {
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number_integer()) return json.get<std::int64_t>();
  if (json.is_number()) return json.get<double>();
  if (json.is_string()) return json.get<std::string>();
  if (!json.is_array()) return {};
  Value::List list;
  for (const auto& item : json) list.push_back(item.is_string() ? item.get<std::string>() : dump(item));
  return list;
}

void refuse_oversized_json(std::string_view text) {
  std::vector<std::size_t> keys_by_depth;
  const std::size_t most_values = std::max(most_tiny_values, text.size() / least_bytes_a_value);
  std::size_t values = 0;
  for_each_mark(text, [&](std::size_t at, std::size_t depth) {
    if (depth > max_nesting) throw BadInput("nested more than the limit of {} deep", max_nesting);
    keys_by_depth.resize(depth + 1);
    if (text[at] == '{') keys_by_depth.back() = 0;
    if (text[at] == ':' && depth > 0 && ++keys_by_depth.back() > max_keys)
      throw BadInput("an object has more than the limit of {} keys", max_keys);
    if (depth > 0 && (text[at] == ',' || text[at] == '[' || text[at] == '{') && ++values > most_values)
      throw BadInput("it has more than the limit of {} values for a file of its size", most_values);
  });
}

OwnJson::OwnJson(std::string_view text, const char* command) : text_(text), command_(command) {
  if (text.find_first_not_of(" \t\r\n") == std::string_view::npos)
    throw BadInput("the file is empty; give a file that `hwlimits {}` wrote", command);
  refuse_oversized_json(text);
  if (trim(text.substr(0, 100)).starts_with('{')) require_utf8(text);
  std::string outline;
  std::string key;
  std::size_t copied = 0;
  std::size_t after_mark = 0;
  std::size_t list_start = 0;
  for_each_mark(text, [&](std::size_t at, std::size_t depth) {
    if (depth == 1 && text[at] == ':') key = trim(text.substr(after_mark, at - after_mark));
    if (depth == 2 && (text[at] == '[' || text[at] == '{')) list_start = text[at] == '[' ? at + 1 : 0;
    if (depth == 2 && text[at] == ']' && list_start > 0) {
      const std::string_view list = lists_[key] = text.substr(list_start, at - list_start);
      outline.append(text.substr(copied, list_start - copied)).append(std::ranges::count(list, '\n'), '\n');
      copied = at;
    }
    after_mark = at + 1;
  });
  outline_ = parse(outline.append(text.substr(copied)), 0);
}

Json OwnJson::parse(std::string_view piece, std::size_t offset) const try {
  return Json::parse(piece);
} catch (const Json::parse_error& error) {
  const auto before = piece.substr(0, error.byte > 0 ? error.byte - 1 : 0);
  const auto line = 1 + std::ranges::count(text_.substr(0, offset), '\n') + std::ranges::count(before, '\n');
  // The reader of a list knows already what kind of file it has, and says what to do.
  if (offset > 0) throw BadInput("not valid JSON at line {}", line);
  if (error.byte > piece.size()) throw BadInput("cut off at line {}; copy the whole file again", line);
  throw BadInput("not valid JSON at line {}; give a file that `hwlimits {}` wrote", line, command_);
} catch (const Json::out_of_range&) {
  throw BadInput("holds a number too large to be a figure; restore the file or measure again");
}

void OwnJson::for_each_item(const char* key, const std::function<void(const Json&)>& visit) const {
  const auto found = lists_.find(fmt::format(R"("{}")", key));
  if (found == lists_.end() || found->second.find_first_not_of(" \t\r\n") == std::string_view::npos) return;
  const std::string_view list = found->second;
  std::size_t start = 0;
  const auto take_up_to = [&](std::size_t end) {
    visit(parse(list.substr(start, end - start), list.data() - text_.data() + start));
    start = end + 1;
  };
  for_each_mark(list, [&](std::size_t at, std::size_t depth) {
    if (depth == 0 && list[at] == ',') take_up_to(at);
  });
  take_up_to(list.size());
}

std::string format_named_in(std::string_view text) {
  std::string format;
  bool is_format = false;
  const auto is_wanted = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    if (event == Json::parse_event_t::key) return is_format = depth == 1 && parsed == "format";
    if (std::exchange(is_format, false) && parsed.is_string()) format = parsed;
    return depth == 0 && event == Json::parse_event_t::object_start;
  };
  std::ignore = Json::parse(text, is_wanted, false);
  return format;
}

}  // namespace hwlimits
