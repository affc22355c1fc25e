#include "importers/csv.hpp"

#include <set>

#include "support/error.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// Takes one row off the front. Inside quotes, delimiters and line ends are text. Boost.Tokenizer cannot do this:
/// it drops the quotes that spreadsheets double, and takes a quote within a name for the start of a quoted cell.
CsvRow take_row(std::string_view& text, char delimiter, std::size_t& line, bool must_close) {
  CsvRow row{line, {""}};
  bool quoted = false;
  std::size_t i = 0;
  for (; i < text.size() && (quoted || text[i] != '\n'); ++i) {
    std::string& cell = row.cells.back();
    if (text[i] == '"' && quoted && i + 1 < text.size() && text[i + 1] == '"') {
      cell += text[++i];
    } else if (text[i] == '"' && (quoted || cell.find_first_not_of(' ') == std::string::npos)) {
      quoted = !quoted;
    } else if (text[i] == delimiter && !quoted) {
      row.cells.emplace_back();
    } else {
      line += text[i] == '\n' ? 1 : 0;
      cell += text[i];
    }
  }
  if (quoted && must_close) throw BadInput("{}: a quote is never closed; the file may be cut off", row.line);
  text.remove_prefix(std::min(i + 1, text.size()));
  ++line;
  for (auto& cell : row.cells) cell = trim(cell);
  return row;
}

/// The digits and marks at the front, without spaces and apostrophes, and the rest.
std::pair<std::string, std::string> split_number(const std::string& text) {
  const std::string bare = replaced(text, "’", "'");
  const std::size_t end = std::min(bare.find_first_not_of("0123456789.,' "), bare.size());
  return {replaced(replaced(bare.substr(0, end), " ", ""), "'", ""), bare.substr(end)};
}

bool is_grouped(const std::string& digits, char mark) {
  const std::size_t first = digits.find(mark);
  if (first == 0 || first > 3 || digits.starts_with('0') || (digits.size() - first) % 4 != 0) return false;
  for (std::size_t i = first; i < digits.size(); ++i) {
    if ((digits[i] == mark) != ((i - first) % 4 == 0)) return false;
  }
  return true;
}

/// The decimal mark that this number alone proves.
std::optional<char> mark_shown_by(const std::string& number) {
  const auto [digits, rest] = split_number(number);
  const std::size_t last = digits.find_last_of(".,");
  if (last == std::string::npos) return {};
  const char mark = digits[last];
  const char other = mark == '.' ? ',' : '.';
  if (contains(digits, other)) return mark;
  if (digits.find(mark) != last) return other;
  const bool has_exponent = lower_case(rest).starts_with('e');
  return is_grouped(digits, mark) && !has_exponent ? std::nullopt : std::optional(mark);
}

}  // namespace

std::optional<CsvTable> read_csv(std::string_view text, const std::function<bool(const CsvRow&)>& is_header) {
  for (std::size_t line = 1; !text.empty(); ++line) {
    const std::size_t end = std::min(text.find('\n'), text.size());
    for (const char delimiter : {',', ';', '\t'}) {
      std::string_view first = text.substr(0, end);
      if (first.find(delimiter) == std::string_view::npos) continue;
      std::size_t number = line;
      CsvTable table{take_row(first, delimiter, number, false), {}, delimiter};
      if (!is_header(table.header)) continue;
      for (text.remove_prefix(std::min(end + 1, text.size())); !text.empty();) {
        if (CsvRow row = take_row(text, delimiter, number, true); !join(row.cells, "").empty())
          table.rows.push_back(std::move(row));
      }
      return table;
    }
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return {};
}

std::optional<std::size_t> column_of(const CsvRow& header, const char* spellings) {
  for (const auto& name : split(spellings, '|')) {
    for (std::size_t i = 0; i < header.cells.size(); ++i) {
      if (lower_case(header.cells[i]) == name) return i;
    }
  }
  return {};
}

NumberStyle::NumberStyle(const std::vector<std::string>& numbers, char delimiter) {
  std::set<char> marks;
  for (const auto& number : numbers) {
    if (const auto mark = mark_shown_by(number)) marks.insert(*mark);
  }
  // Where commas part the cells, a spreadsheet writes decimal points.
  const bool has_comma =
      std::any_of(numbers.begin(), numbers.end(), [](const auto& number) { return contains(number, ','); });
  if (marks.empty() && delimiter == ',' && !has_comma) marks.insert('.');
  if (marks.size() == 1) decimal_mark_ = *marks.begin();
}

std::string NumberStyle::plain(const std::string& number) const {
  const auto [digits, rest] = split_number(number);
  if (digits.find_first_of(".,") == std::string::npos) return digits + rest;
  const auto mark = mark_shown_by(number) ? mark_shown_by(number) : decimal_mark_;
  if (!mark) {
    throw BadInput(
        R"("{}" could be {} or {}, and no other number shows which; write it without a mark for thousands, or with another decimal)",
        number, replaced(replaced(digits, ",", ""), ".", ""), replaced(digits, ",", "."));
  }
  const char grouping = *mark == '.' ? ',' : '.';
  const std::string whole = digits.substr(0, digits.find(*mark));
  if (contains(whole, grouping) && !is_grouped(whole, grouping)) throw BadInput(R"("{}" is not a number)", number);
  return replaced(whole, std::string(1, grouping), "") +
         (whole.size() < digits.size() ? "." + digits.substr(whole.size() + 1) : "") + rest;
}

}  // namespace hwlimits
