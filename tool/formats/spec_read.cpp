// Bad input can break what toml++ asserts, just before it reports that input. Its manual describes these settings.
#define TOML_HEADER_ONLY 1
#define TOML_ENABLE_FORMATTERS 0
#define TOML_ASSERT(condition) static_assert(true)
#include <toml++/toml.h>

#include "judge/spec/spec.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "support/unicode.hpp"
#include "support/units.hpp"

namespace hwlimits {
namespace {

/// Each dot of a key is a level of recursion in the parser.
constexpr std::size_t max_line = 2000;
/// That leaves room for its key.
constexpr std::size_t max_prose = 1800;

/// toml++ 3.3 and 3.4 take some letters for unreachable, such as é and µ. So each byte outside ASCII passes through
/// it as a letter of Unicode's private use area.
std::string disguised(const std::string& text) {
  std::string out;
  for (const unsigned char byte : text) {
    if (byte >= 0x80) out += byte < 0xC0 ? "\xEE\x82" : "\xEE\x83";
    out += static_cast<char>(byte < 0x80 ? byte : byte & 0xBF);
  }
  return out;
}

std::string undisguised(std::string_view text) {
  std::string out;
  for (; !text.empty(); text.remove_prefix(1)) {
    const bool is_high = text.starts_with("\xEE\x83");
    if (is_high || text.starts_with("\xEE\x82")) text.remove_prefix(2);
    out += static_cast<char>(text.front() | (is_high ? 0x40 : 0));
  }
  return out;
}

std::string text_of(const toml::node& node) { return undisguised(node.as_string()->get()); }

std::string example_of(const Term& term) {
  if (term.is(FactType::text) || term.is(FactType::list)) return "avx2";
  return term.is(FactType::version) ? ">= 6.1" : trim("4 " + usual_symbol(display_unit(term.spec)));
}

class SpecReader {
 public:
  SpecReader(const std::string& text, const std::string& source, const Vocabulary& vocabulary)
      : text_(with_plain_spaces(text)), lines_(lines_of(text_)), source_(source), vocabulary_(vocabulary) {}

  Spec read() {
    const toml::table root = parse();
    if (const toml::node* version = root.get("format_version")) {
      const auto number = version->value<std::int64_t>();
      if (!number || *number < 1) fail(*version, "format_version must be a whole number from 1");
      if (*number > spec_format_version)
        fail(*version, fmt::format("format_version {} is newer than this hwlimits reads ({}); upgrade hwlimits",
                                   *number, spec_format_version));
    }
    Spec spec;
    require_utf8_in(root);
    for (const auto& [key, node] : root) read_top(undisguised(key.str()), node, spec);
    for (auto& line : found_) spec.lines.push_back(std::move(line.second));
    for (auto& line : spec.lines) line.expects_huge_pages = expects_huge_pages_;
    if (const toml::node* remedies = root.get("remedy")) read_remedies(*remedies->as_table(), "", spec);
    if (std::none_of(spec.lines.begin(), spec.lines.end(), [](const Requirement& line) { return line.required; }))
      fail(std::max<std::size_t>(1, lines_.size()),
           R"(the spec has no requirement; add a [require] table with a line such as "cpu.cores" = ">= 4")");
    return spec;
  }

 private:
  [[noreturn]] void fail(std::size_t line, const std::string& message) const {
    throw BadInput("{}:{}: {}", source_, line, message);
  }
  [[noreturn]] void fail(const toml::node& node, const std::string& message) const {
    fail(node.source().begin.line, message);
  }

  toml::table parse() const {
    if (trim(text_).starts_with('{'))
      fail(1, "this is JSON, and a spec is TOML; name the spec first and the results after it");
    for (std::size_t i = 0; i < lines_.size(); ++i) {
      if (lines_[i].size() > max_line)
        fail(i + 1, fmt::format("the line is longer than the limit of {} bytes", max_line));
    }
    try {
      return toml::parse(disguised(text_));
    } catch (const toml::parse_error& error) {
      const std::size_t number = error.source().begin.line;
      fail(number, explain(undisguised(error.description()), number - 1 < lines_.size() ? lines_[number - 1] : ""));
    }
  }

  void require_utf8_in(const toml::node& node, std::string_view key = {}) const {
    try {
      require_utf8(undisguised(key));
      if (node.is_string()) require_utf8(text_of(node));
    } catch (const BadInput& error) {
      fail(node, error.what());
    }
    if (const auto* items = node.as_array()) {
      for (const auto& item : *items) require_utf8_in(item);
    } else if (const auto* table = node.as_table()) {
      for (const auto& [name, inner] : *table) require_utf8_in(inner, name.str());
    }
  }

  static std::string explain(const std::string& fault, std::string_view line) {
    const auto has = [](std::string_view text, const char* part) {
      return text.find(part) != std::string_view::npos;
    };
    const std::string key = trim(line.substr(0, line.find_first_of("=<>:")));
    if (line.substr(0, line.find('#')).find(bad_byte) != std::string_view::npos)
      return "the line is not UTF-8; save the file as UTF-8";
    if (has(fault, "redefine")) return fmt::format("duplicate key {}; keep one of the two", key);
    if (has(line, "“") || has(line, "”") || has(line, "„"))
      return R"(the quotes are curly; type straight ones (") instead)";
    const auto start = line.find_first_not_of("=: ", line.find_first_of("=<>:"));
    const std::string value =
        start == std::string_view::npos ? "" : trim(line.substr(start, line.find('#') - start));
    if (!value.empty() && value.find_first_of("\"'[") == std::string::npos) {
      const bool is_operator = contains(std::string_view("<>"), line[line.find_first_of("=<>:")]);
      return fmt::format(R"(not valid TOML; write the value in quotes: {} = "{}")", key,
                         is_operator ? trim(line.substr(line.find_first_of("<>"))) : value);
    }
    const bool has_letter = std::any_of(line.begin(), line.end(), [](unsigned char byte) { return byte >= 0x80; });
    const bool names_letter = has_letter && has(lower_case(fault), "saw '\\u");
    return fmt::format(R"(not valid TOML ({}); a line reads "ram.size" = ">= 16 GiB")",
                       names_letter ? "a letter outside ASCII needs quotes" : fault);
  }

  GpuRule gpu_rule_in(const toml::node& node) const {
    if (node.is_number())
      fail(node, R"(gpus takes "every" or "any"; for their number, put gpu.count under [require])");
    const std::string rule = node.is_string() ? lower_case(trim(text_of(node))) : "";
    if (rule != "every" && rule != "any")
      fail(node, R"(write gpus = "every" if each GPU must meet the GPU lines, or gpus = "any" if one is enough)");
    return rule == "every" ? GpuRule::every : GpuRule::any;
  }

  bool expects_huge_pages_by(const toml::node& node) const {
    const std::string pages = node.is_string() ? lower_case(trim(text_of(node))) : "";
    if (pages != "huge" && pages != "base")
      fail(
          node,
          R"(write pages = "base" if the bounds were taken without huge pages, as on Windows, or else pages = "huge")");
    return pages == "huge";
  }

  /// It may run over several lines, but a support file holds it on one.
  std::string prose_in(const std::string& key, const toml::node& node) const {
    if (!node.is_string()) fail(node, fmt::format("{} must be text in quotes", key));
    std::string text = join(split(printable(text_of(node)), ' '), " ");
    if (toml_text(text).size() > max_prose)
      fail(node, fmt::format("{} is longer than the limit of {} bytes", key, max_prose));
    return text;
  }

  void read_examples(const toml::table& table, Spec& spec) const {
    for (const auto& [key, node] : table) {
      if (key != "cpus" && key != "gpus")
        fail(node, R"([examples] has only cpus and gpus, as in cpus = ["Core i5-8400"])");
      auto& names = key == "cpus" ? spec.example_cpus : spec.example_gpus;
      if (!node.is_array()) {
        names.push_back(prose_in("an example", node));
        continue;
      }
      for (const auto& item : *node.as_array()) names.push_back(prose_in("an example", item));
    }
  }

  void read_remedies(const toml::table& table, const std::string& stem, Spec& spec) const {
    for (const auto& [key, node] : table) {
      const std::string id = stem + trim(undisguised(key.str()));
      if (const auto* inner = node.as_table()) {
        read_remedies(*inner, id + ".", spec);
        continue;
      }
      if (id == "contact") fail(node, "contact holds for the whole spec; move it to the top, above [require]");
      std::vector<std::string> ids;
      for (auto& line : spec.lines) {
        ids.push_back(line.term.spec.id);
        if (ids.back() == id) line.remedy = prose_in("a remedy", node);
      }
      if (!contains(ids, id))
        fail(node,
             fmt::format(R"(the spec has no line "{}" for this remedy{})", id, suggestion(id.substr(0, 100), ids)));
    }
  }

  void read_top(const std::string& key, const toml::node& node, Spec& spec) {
    const bool is_table = key == "require" || key == "recommend" || key == "remedy" || key == "examples";
    if (is_table && !node.is_table())
      fail(node, fmt::format("{0} must be a table; write [{0}] on a line of its own", key));
    if (key == "name" || key == "description" || key == "contact") {
      if (!node.is_string()) fail(node, fmt::format(R"({0} must be text; write {0} = "...")", key));
      if (key == "name") spec.name = text_of(node);
      if (key == "contact") spec.contact = prose_in(key, node);
    } else if (key == "examples") {
      read_examples(*node.as_table(), spec);
    } else if (key == "gpus") {
      spec.gpus = gpu_rule_in(node);
    } else if (key == "pages") {
      expects_huge_pages_ = expects_huge_pages_by(node);
    } else if (key == "require" || key == "recommend") {
      read_table(*node.as_table(), "", key == "require");
    } else if (key != "format_version" && key != "remedy") {
      const auto& terms = vocabulary_.terms();
      const auto near = terms.lower_bound(key);
      if (near != terms.end() && (near->first == key || near->first.starts_with(key + ".")))
        fail(node, "this line stands outside a table; put [require] above it");
      const std::string hint =
          suggestion(key.substr(0, 100), {"require", "recommend", "name", "gpus", "pages", "description", "contact",
                                          "remedy", "examples", "requirements", "recommendations"});
      fail(node,
           fmt::format(
               R"(unknown {} "{}"{})", node.is_table() ? "table" : "key", key,
               hint.empty()
                   ? "; a spec has name, contact, gpus, pages, [require], [recommend], [remedy] and [examples]"
                   : replaced(replaced(hint, "requirements", "require"), "recommendations", "recommend")));
    }
  }

  /// A bare dotted key arrives as nested tables.
  void read_table(const toml::table& table, const std::string& stem, bool required) {
    for (const auto& [key, node] : table) {
      const std::string id = stem + trim(undisguised(key.str()));
      if (id == "gpus" || id == "pages" || id == "contact")
        fail(node, id + " holds for the whole spec; move it to the top, above [require]");
      if (const auto* inner = node.as_table();
          inner != nullptr && !inner->empty() && vocabulary_.find(id) == nullptr) {
        read_table(*inner, id + ".", required);
        continue;
      }
      const std::size_t number = node.source().begin.line;
      if (const auto [earlier, is_new] = seen_.try_emplace({id, required}, number); !is_new)
        fail(std::max(number, earlier->second), fmt::format("duplicate key {}, as on line {}; keep one of the two",
                                                            id, std::min(number, earlier->second)));
      try {
        Requirement line = read_line(vocabulary_.at(id), node);
        line.required = required;
        found_.emplace(std::pair(!required, number), std::move(line));
      } catch (const BadInput& error) {
        fail(node, vocabulary_.find(id) != nullptr ? id + ": " + error.what() : error.what());
      }
    }
  }

  static Requirement read_line(const Term& term, const toml::node& node) {
    const bool is_named = term.is(FactType::text) || term.is(FactType::list);
    if (node.is_string()) return parse_requirement(term, text_of(node));
    if (node.is_boolean() && term.is(FactType::flag))
      return parse_requirement(term, node.as_boolean()->get() ? "yes" : "no");
    if (node.is_number() && term.is(FactType::version))
      throw BadInput(R"(a version needs quotes, because TOML reads 535.10 as 535.1; write it like ">= 535.10")");
    if (node.is_number() && !is_named)
      return parse_requirement(term, node.is_integer() ? std::to_string(node.as_integer()->get())
                                                       : fmt::format("{}", node.as_floating_point()->get()));
    if (!node.is_array() || !is_named)
      throw BadInput(R"(write one value in quotes, such as "{}")", example_of(term));
    Requirement line{.term = term, .relation = Relation::equal};
    for (const auto& item : *node.as_array()) {
      if (!item.is_string()) throw BadInput("each name in the list needs quotes");
      append(line.words, parse_requirement(term, text_of(item)).words);
    }
    if (line.words.empty()) throw BadInput("the list is empty; name something, or remove the line");
    return line;
  }

  std::string text_;
  std::vector<std::string_view> lines_;
  const std::string& source_;
  const Vocabulary& vocabulary_;
  bool expects_huge_pages_ = true;
  /// Required lines first, each kind in the file's order.
  std::multimap<std::pair<bool, std::size_t>, Requirement> found_;
  std::map<std::pair<std::string, bool>, std::size_t> seen_;
};

}  // namespace

Spec parse_spec(const std::string& text, const std::string& source, const Vocabulary& vocabulary) {
  return SpecReader(text, source, vocabulary).read();
}

}  // namespace hwlimits
