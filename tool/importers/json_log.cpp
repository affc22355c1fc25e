#include "importers/json_log.hpp"
#include <utility>
#include "support/pattern.hpp"

namespace hwlimits {
namespace {

struct JsonPosition {
  std::size_t line = 0;
  std::size_t column = 0;
};

/// A brace that a key follows. Anything may stand before it, such as ^C or the end of a progress line.
std::optional<std::size_t> opening_brace(const Log& log, JsonPosition from) {
  const std::string_view line = log.line(from.line);
  for (auto at = line.find('{', from.column); at != std::string_view::npos; at = line.find('{', at + 1)) {
    const std::string_view rest = at + 1 < line.size() ? line.substr(at + 1) : log.line(from.line + 1);
    if (rest.starts_with('"') || rest.starts_with(" \"")) return at;
  }
  return {};
}

/// No line of JSON starts with a word and goes on, so this one came from standard error.
bool is_stray_message(std::string_view line) {
  const bool starts_with_letter = std::isalpha(static_cast<unsigned char>(line.front())) != 0;
  return starts_with_letter && contains(line, ' ') && !mentions(line.substr(0, 5), "true|false|null");
}

struct JsonText {
  std::string text;
  /// Just past its last character.
  JsonPosition end;
  int open_brackets = 0;
};

JsonText json_from(const Log& log, JsonPosition start) {
  JsonText json{"", start};
  auto& [at, column] = json.end;
  for (; at < log.size(); ++at, column = 0, json.text += '\n') {
    const std::string_view line = log.line(at);
    if (at > start.line && is_stray_message(line)) continue;
    for (bool quoted = false; column < line.size();) {
      const char letter = line[column++];
      json.text += letter;
      if (quoted && letter == '\\' && column < line.size()) json.text += line[column++];
      if (letter == '"') quoted = !quoted;
      if (!quoted && letter == ':') {
        // Some writers print these bare.
        static const Pattern no_number(R"( ?-?(?:NaN|nan|Infinity|inf))");
        const std::size_t after = line.size() - no_number.skip(line.substr(column)).size();
        if (std::exchange(column, after) != after) json.text += "null";
      }
      if (!quoted && (letter == '{' || letter == '[')) ++json.open_brackets;
      if (!quoted && (letter == '}' || letter == ']')) --json.open_brackets;
      if (json.open_brackets == 0 || json.open_brackets > static_cast<int>(max_nesting)) return json;
    }
  }
  return json;
}

Json parse_json_text(const std::string& text, const Log& lines) {
  try {
    return Json::parse(text);
  } catch (const Json::parse_error& error) {
    const auto end = text.begin() + static_cast<std::ptrdiff_t>(std::min(error.byte - 1, text.size()));
    lines.failed_test(std::count(text.begin(), end, '\n'), "garbled: not valid JSON");
  } catch (const Json::exception&) {
    lines.failed_test(0, "garbled: the JSON that starts here has a number out of range");
  }
}

}  // namespace

bool has_known_json_key(std::string_view text) {
  return mentions(
      text,
      R"("fio version"|"nvbandwidth"|"benchmarks"|"executable"|"clpeak/run"|"nccl_version"|"hwlimits-result")");
}

double number_at(const Json& json, const char* key) {
  const double value = json.at(key);
  if (!(value >= 0 && value < 1e30)) throw BadInput("{} is out of range", key);
  return value;
}

void JsonDocument::read_part(const char* part, LogContents& contents, const std::function<void()>& work) const {
  contents.read_part(part, [&] {
    try {
      work();
    } catch (const Json::exception& error) {
      const std::string what = error.what();
      lines.failed_test(0, "garbled: in the JSON that starts here, " + what.substr(what.find("] ") + 2));
    } catch (const Damage&) {
      throw;
    } catch (const BadInput& error) {
      lines.failed_test(0, error.what());
    }
  });
}

std::optional<std::size_t> JsonScanner::read_from(std::size_t at, const std::function<void()>& before) {
  if (at < unknown_until_) return {};
  std::optional<std::size_t> next;
  for (JsonPosition start{at, 0}; const auto brace = opening_brace(log_, start);) {
    const JsonText json = json_from(log_, {start.line, *brace});
    const Log lines = log_.slice(start.line, json.end.line + 1);
    if (json.open_brackets > static_cast<int>(max_nesting))
      log_.fail(json.end.line, fmt::format("nested more than the limit of {} deep", max_nesting));
    try {
      refuse_oversized_json(json.text);
    } catch (const BadInput& error) {
      lines.fail(0, error.what());
    }
    if (has_known_json_key(json.text)) {
      before();
      next = json.end.line + 1;
      contents_.read_part("run", [&] {
        if (json.open_brackets > 0) lines.cut_off(lines.size(), "the JSON has no end");
        read(json.text, lines);
      });
    } else if (json.open_brackets == 0) {
      unknown_until_ = json.end.line + 1;
    }
    start = json.end;
  }
  return next;
}

void JsonScanner::read(const std::string& text, const Log& lines) {
  const Json root = parse_json_text(text, lines);
  if (root.contains("format") && root["format"] == "hwlimits-result")
    lines.fail(0, "this is a result already; give it to show, check, compare or report as it is");
  const JsonDocument document{root, lines};
  const bool is_fio = root.contains("fio version");
  auto& readings = contents_.readings;
  if (is_fio && is_later_fio_report(last_fio_, root))
    readings.erase(readings.begin() + static_cast<std::ptrdiff_t>(last_fio_begin_),
                   readings.begin() + static_cast<std::ptrdiff_t>(last_fio_end_));
  if (root.contains("nccl_version")) refuse_wrong_nccl_values(document);
  const std::size_t begin = readings.size();
  document.read_part("run", contents_, [&] {
    if (is_fio) read_fio(document, contents_);
    if (root.contains("nvbandwidth")) read_nvbandwidth_json(document, contents_);
    if (root.contains("context") && root.contains("benchmarks")) read_google_benchmark(document, contents_);
    if (root.contains("nccl_version")) read_nccl_json(document, contents_);
    if (root.contains("clpeak_version")) read_clpeak_json(document, contents_);
  });
  if (!is_fio) return;
  last_fio_ = root;
  last_fio_begin_ = begin;
  last_fio_end_ = readings.size();
}

}  // namespace hwlimits
