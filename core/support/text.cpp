#include "support/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <boost/tokenizer.hpp>

#include <algorithm>
#include <charconv>
#include <numeric>
#include <utility>

#include "support/error.hpp"
#include "support/unicode.hpp"

namespace hwlimits {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t swapped = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({swapped, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

bool is_alphanumeric(char letter) {
  return is_digit(letter) || (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z');
}

}  // namespace

std::string trim(std::string_view text) {
  return boost::trim_copy_if(std::string(text),
                             [](char letter) { return contains(std::string_view(" \t\r\n\0", 5), letter); });
}

std::string lower_case(std::string_view text) {
  return boost::to_lower_copy(std::string(text), std::locale::classic());
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  boost::split(pieces, text, [&](char letter) { return letter == separator; });
  std::ranges::transform(pieces, pieces.begin(), trim);
  std::erase(pieces, "");
  return pieces;
}

std::vector<std::string> csv_fields(const std::string& line) {
  std::vector<std::string> fields;
  // No letter escapes another, since patterns have backslashes.
  const boost::escaped_list_separator<char> commas("", ",", "\"");
  for (const auto& field : boost::tokenizer<boost::escaped_list_separator<char>>(line, commas))
    fields.push_back(trim(field));
  return fields;
}

std::string join(const std::vector<std::string>& pieces, std::string_view separator) {
  return fmt::to_string(fmt::join(pieces, separator));
}

std::string replaced(const std::string& text, std::string_view from, std::string_view to) {
  return boost::replace_all_copy(text, from, to);
}

std::string listed(std::vector<std::string> items) {
  if (items.size() < 2) return join(items, "");
  const std::string last = std::move(items.back());
  items.pop_back();
  return join(items, ", ") + " and " + last;
}

std::string first_few(const std::vector<std::string>& items, std::size_t most) {
  if (items.size() <= most + 1) return join(items, ", ");
  return fmt::format("{} and {} more",
                     join({items.begin(), items.begin() + static_cast<std::ptrdiff_t>(most)}, ", "),
                     items.size() - most);
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string printable(std::string_view text) {
  return with_controls_replaced(text, [](char32_t) { return std::string(" "); });
}

std::string with_plain_spaces(std::string text) {
  for (const char* space : {"\u00A0", "\u202F", "\u2009"}) text = replaced(text, space, " ");
  return text;
}

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    const auto end = std::min(text.find('\n'), text.size());
    lines.push_back(text.substr(0, end - (end > 0 && text[end - 1] == '\r' ? 1 : 0)));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return lines;
}

std::optional<std::int64_t> leading_integer(std::string_view text) {
  const std::string trimmed = trim(text);
  std::int64_t number = 0;
  if (std::from_chars(trimmed.data(), trimmed.data() + trimmed.size(), number).ec != std::errc()) return {};
  return number;
}

std::string shell_line(const std::vector<std::string>& words) {
  std::vector<std::string> quoted;
  for (const auto& word : words) {
    const bool plain = !word.empty() && std::all_of(word.begin(), word.end(), [](char letter) {
      return is_alphanumeric(letter) || contains(std::string_view("_-+=/.,:@%"), letter);
    });
    std::string text;
    for (const char letter : word) text += letter == '\'' ? "'\\''" : std::string(1, letter);
    quoted.push_back(plain ? text : "'" + text + "'");
  }
  return join(quoted, " ");
}

std::vector<std::string> shell_words(std::string_view line) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const char letter = line[i];
    if (quote == 0 && (letter == ' ' || letter == '\t' || letter == '\n')) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (quote == 0 ? letter == '"' || letter == '\'' : letter == quote) {
      quote = quote == 0 ? letter : '\0';
    } else {
      words.back() += letter == '\\' && quote == 0 && i + 1 < line.size() ? line[++i] : letter;
    }
  }
  if (quote != 0) throw BadInput("a quote is never closed in {}", line);
  return words;
}

bool natural_less(std::string_view a, std::string_view b) {
  const auto take_number = [](std::string_view& text) {
    const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
    text.remove_prefix(digits.size());
    const std::string_view value = digits.substr(std::min(digits.find_first_not_of('0'), digits.size()));
    return std::pair(value.size(), value);
  };
  for (std::string_view left = a, right = b; !left.empty() || !right.empty();) {
    if (left.empty() || right.empty()) return left.empty();
    if (is_digit(left.front()) && is_digit(right.front())) {
      if (const auto order = take_number(left) <=> take_number(right); std::is_neq(order)) return std::is_lt(order);
    } else {
      if (left.front() != right.front()) return left.front() < right.front();
      left.remove_prefix(1);
      right.remove_prefix(1);
    }
  }
  return a < b;
}

std::string file_name_for(std::string_view name) {
  std::string safe;
  for (const char letter : name) {
    const bool kept = is_alphanumeric(letter) || letter == '-' || letter == '_' || (letter == '.' && !safe.empty());
    safe += kept ? std::string(1, letter) : fmt::format("%{:02X}", static_cast<unsigned char>(letter));
  }
  return safe;
}

std::string suggestion(std::string_view typed, const std::vector<std::string>& candidates) {
  std::size_t nearest = std::max<std::size_t>(2, typed.size() / 3) + 1;
  std::string hint;
  for (const auto& candidate : candidates) {
    if (const auto distance = edit_distance(lower_case(typed), candidate); distance < nearest) {
      nearest = distance;
      hint = fmt::format(R"(; did you mean "{}"?)", candidate);
    }
  }
  return hint;
}

}  // namespace hwlimits
