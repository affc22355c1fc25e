#include "outputs/file_kind.hpp"

#include <array>

#include "formats/profile_json.hpp"
#include "formats/signature.hpp"
#include "importers/import.hpp"
#include "judge/spec/spec.hpp"
#include "result/json.hpp"
#include "result/result_json.hpp"
#include "support/pattern.hpp"
#include "support/text.hpp"
#include "support/unicode.hpp"

namespace hwlimits {
namespace {

FileContent content_of_result(const std::string& text) try {
  const Result result = parse_result(text, "");
  const auto is_burn = [](const BenchmarkRun& run) { return run.id.starts_with("burn-"); };
  return {.kind = result.check ? FileKind::support_file : FileKind::result,
          .is_anonymized = result.is_anonymized || result.check,
          .is_finished = result.complete,
          .is_burn_in = std::ranges::any_of(result.benchmarks, is_burn)};
} catch (const BadInput&) {
  return {FileKind::result};
}

bool has_spec_table(const std::string& text) {
  static const Pattern table(R"(^\s*\[\s*(require|recommend)\s*[\].])");
  return text.size() <= max_spec_bytes && std::ranges::any_of(lines_of(text), [](std::string_view line) {
           return table.occurs_in(line.substr(0, 80));
         });
}

}  // namespace

FileContent content_in(const std::string& text) {
  const auto has = [&](std::string_view part) { return text.find(part) != std::string::npos; };
  const bool is_anonymized = has(signature_of(true));
  const std::string format = format_named_in(text);
  if (format == "hwlimits-result") return content_of_result(text);
  if (format == profiling::profile_format) return {FileKind::profile, has(R"("anonymized":true)")};
  if (has(page_policy) || has(markdown_signature(false)) || has(markdown_signature(true)))
    return {FileKind::page, is_anonymized};
  if (has(signature_of(false)) || is_anonymized) return {FileKind::figure, is_anonymized};
  if (has("<testsuites")) return {FileKind::other};
  if (has_spec_table(text)) return {FileKind::spec};
  return {text.size() <= max_log_bytes && is_log({"", text}) ? FileKind::log : FileKind::other};
}

FileContent content_of(const Path& file) {
  return content_in(decode_text(read_up_to(file, max_result_bytes).value_or("")));
}

const char* words_for(FileKind kind) {
  constexpr std::array words{"a result",           "a support file", "a profile", "a spec",
                             "another tool's log", "a page",         "a figure",  "a file"};
  return words.at(static_cast<std::size_t>(kind));
}

}  // namespace hwlimits
