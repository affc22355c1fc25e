#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hwlimits {

std::string trim(std::string_view text);
std::string lower_case(std::string_view text);
/// The non-empty pieces between separators, trimmed.
std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& pieces, std::string_view separator);
/// "1 core", "2 cores".
std::string counted(std::size_t count, std::string_view noun);
/// Control characters become spaces, so that a file's text cannot steer a terminal or break a line.
std::string printable(std::string_view text);
/// The whole number that the text starts with.
std::optional<std::int64_t> leading_integer(std::string_view text);
/// Linux's CPU list notation, such as "0-3,8".
std::string format_ranges(std::vector<int> numbers);
std::vector<int> parse_ranges(std::string_view text);
/// `; did you mean "x"?` for the nearest candidate, or nothing when none is near.
std::string suggestion(std::string_view typed, const std::vector<std::string>& candidates);

template <class Into, class From>
void append(Into& into, const From& from) {
  into.insert(into.end(), from.begin(), from.end());
}

}  // namespace hwlimits
