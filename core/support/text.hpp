#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hwlimits {

inline bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
std::string trim(std::string_view text);
std::string lower_case(std::string_view text);
/// The non-empty pieces between separators, trimmed.
std::vector<std::string> split(std::string_view text, char separator);
/// Gives every field of a line of a built-in table, the empty ones too, trimmed.
std::vector<std::string> csv_fields(const std::string& line);
std::string join(const std::vector<std::string>& pieces, std::string_view separator);
std::string replaced(const std::string& text, std::string_view from, std::string_view to);
/// "1 core", "2 cores".
std::string counted(std::size_t count, std::string_view noun);
/// Control characters become spaces, so that a file's text cannot steer a terminal or break a line.
std::string printable(std::string_view text);
/// No-break and thin spaces, as word processors and web pages leave them, become ordinary ones.
std::string with_plain_spaces(std::string text);
/// Every line, the empty ones too, without its LF or CRLF.
std::vector<std::string_view> lines_of(std::string_view text);
/// The whole number that the text starts with.
std::optional<std::int64_t> leading_integer(std::string_view text);
/// `; did you mean "x"?` for the nearest candidate, or nothing when none is near.
std::string suggestion(std::string_view typed, const std::vector<std::string>& candidates);

/// As a POSIX shell would read them back: each word quoted where it must be.
std::string shell_line(const std::vector<std::string>& words);
/// Splits at spaces outside quotes, and expands nothing. Throws BadInput for an open quote.
std::vector<std::string> shell_words(std::string_view line);
/// Orders runs of digits by their value, so that node9 precedes node10.
bool natural_less(std::string_view a, std::string_view b);
/// Letters, digits, dots and dashes stay; other bytes become %XX, so that distinct names stay distinct.
std::string file_name_for(std::string_view name);

/// "a, b, c and 4 more".
std::string first_few(const std::vector<std::string>& items, std::size_t most);
/// Such as "a, b and c".
std::string listed(std::vector<std::string> items);

template <class Items>
void sort_and_dedupe(Items& items) {
  std::sort(items.begin(), items.end());
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

template <class Items, class Item>
bool contains(const Items& items, const Item& item) {
  return std::find(items.begin(), items.end(), item) != items.end();
}

template <class Into, class From>
void append(Into& into, const From& from) {
  into.insert(into.end(), from.begin(), from.end());
}

}  // namespace hwlimits
