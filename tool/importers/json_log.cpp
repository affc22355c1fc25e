#include "importers/json_log.hpp"

namespace hwlimits {
namespace {

/// The lines of the value that starts on line `at`, with the bare NaN and Infinity of some writers as null.
std::string json_from(const Log& log, std::size_t& at) {
  std::string text;
  int depth = 0;
  do {
    if (at >= log.size()) log.cut_off(at, "the JSON has no end");
    const std::string_view line = log.line(at++);
    bool quoted = false;
    for (std::size_t i = 0; i < line.size() && (depth > 0 || text.empty()); ++i) {
      if (quoted && line[i] == '\\')
        text += line[i++];
      else if (line[i] == '"')
        quoted = !quoted;
      if (!quoted && (line[i] == '{' || line[i] == '[')) ++depth;
      if (!quoted && (line[i] == '}' || line[i] == ']')) --depth;
      if (depth > static_cast<int>(max_nesting))
        log.fail(at - 1, fmt::format("nested more than the limit of {} deep", max_nesting));
      text += line.substr(i, 1);
    }
    text += '\n';
  } while (depth > 0);
  for (const char* word : {": NaN", ": -NaN", ": Infinity", ": -Infinity", ": nan", ": -nan"})
    text = replaced(text, word, ": null");
  try {
    refuse_oversized_json(text);
  } catch (const BadInput& error) {
    log.fail(at - 1, error.what());
  }
  return text;
}

}  // namespace

double number_at(const Json& json, const char* key) {
  const double value = json.at(key);
  if (!(value >= 0 && value < 1e30)) throw BadInput("{} is out of range", key);
  return value;
}

std::optional<std::size_t> read_json(const Log& log, std::size_t at, LogContents& contents) {
  const std::string start = replaced(std::string(log.line(at).substr(0, 20)), " ", "");
  if (start != "{" && !start.starts_with("{\"")) return {};
  const std::size_t first = at;
  const std::string text = json_from(log, at);
  try {
    const Json root = Json::parse(text);
    if (root.contains("format") && root["format"] == "hwlimits-result")
      throw BadInput("this is a result already; give it to show, check, compare or report as it is");
    if (root.contains("fio version")) read_fio(root, contents);
    if (root.contains("nvbandwidth")) read_nvbandwidth(root["nvbandwidth"], contents);
    if (root.contains("context") && root.contains("benchmarks")) read_google_benchmark(root, contents);
  } catch (const Json::parse_error& error) {
    log.garbled(
        first + std::count(text.begin(),
                           text.begin() + static_cast<std::ptrdiff_t>(std::min(error.byte - 1, text.size())), '\n'),
        "not valid JSON");
  } catch (const Json::exception& error) {
    const std::string what = error.what();
    log.garbled(first, "in the JSON that starts here, " + what.substr(what.find("] ") + 2));
  } catch (const BadInput& error) {
    log.fail(first, error.what());
  }
  return at;
}

}  // namespace hwlimits
