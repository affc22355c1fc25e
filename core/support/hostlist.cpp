#include "support/hostlist.hpp"

#include <map>

#include "support/error.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

constexpr const char* digits = "0123456789";
constexpr std::size_t max_digits = 15;
constexpr std::size_t max_name = 255;

std::string padded(std::int64_t number, std::size_t width) { return fmt::format("{:0{}}", number, width); }

/// A range takes its width from its first number, so 099-100 is one range, and 9 and 010 are two.
std::string format_numbers(const std::vector<std::string>& numbers) {
  std::vector<std::string> ranges;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() &&
           numbers[last + 1] == padded(std::stoll(numbers[last]) + 1, numbers[first].size()))
      ++last;
    ranges.push_back(first == last ? numbers[first] : numbers[first] + "-" + numbers[last]);
  }
  return numbers.size() == 1 ? ranges.front() : "[" + join(ranges, ",") + "]";
}

std::vector<std::string> parse_numbers(std::string_view text) {
  std::vector<std::string> numbers;
  for (const auto& range : split(text, ',')) {
    const auto dash = range.find('-');
    const std::string first = range.substr(0, dash);
    const std::string last = dash == std::string::npos ? first : range.substr(dash + 1);
    for (const auto& end : {first, last}) {
      if (end.empty() || end.size() > max_digits || end.find_first_not_of(digits) != std::string::npos)
        throw BadInput(R"("{}" is no range of numbers)", range);
    }
    const std::int64_t from = std::stoll(first);
    const std::int64_t to = std::stoll(last);
    if (to < from) throw BadInput(R"("{}" runs backwards)", range);
    if (numbers.size() + (to - from) >= max_hosts) throw BadInput("it has more than {} nodes", max_hosts);
    for (auto number = from; number <= to; ++number) numbers.push_back(padded(number, first.size()));
  }
  if (numbers.empty()) throw BadInput("its brackets are empty");
  return numbers;
}

/// Takes one comma-separated item, which may hold several ranges, off the front of `text`.
std::vector<std::string> take_item(std::string_view& text, std::size_t room) {
  std::vector<std::string> names{""};
  while (!text.empty() && text.front() != ',') {
    std::vector<std::string> endings;
    std::size_t length = std::min(text.find_first_of(",[]"), text.size());
    if (length > 0) {
      endings.emplace_back(text.substr(0, length));
    } else {
      length = text.find(']') + 1;
      if (length < 2) throw BadInput("its brackets do not match");
      endings = parse_numbers(text.substr(1, length - 2));
    }
    text.remove_prefix(length);
    if (names.size() * endings.size() > room) throw BadInput("it has more than {} nodes", max_hosts);
    if (names.back().size() + endings.back().size() > max_name) throw BadInput("a name is too long for a node's");
    std::vector<std::string> longer;
    for (const auto& name : names) {
      for (const auto& ending : endings) longer.push_back(name + ending);
    }
    names = std::move(longer);
  }
  std::erase(names, "");
  return names;
}

}  // namespace

std::string format_hostlist(std::vector<std::string> names) {
  std::sort(names.begin(), names.end(), natural_less);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  std::map<std::pair<std::string, bool>, std::vector<std::string>> numbers;
  for (const auto& name : names) {
    const std::size_t stem = name.find_last_not_of(digits) + 1;
    const bool numbered = stem > 0 && stem < name.size() && name.size() - stem <= max_digits;
    numbers[{numbered ? name.substr(0, stem) : name, numbered}].push_back(name.substr(stem));
  }
  std::vector<std::string> items;
  for (const auto& [key, endings] : numbers)
    items.push_back(key.first + (key.second ? format_numbers(endings) : ""));
  return join(items, ",");
}

std::vector<std::string> parse_hostlist(std::string_view text) {
  std::vector<std::string> names;
  try {
    for (std::string_view rest = text; !rest.empty(); rest.remove_prefix(rest.empty() ? 0 : 1))
      append(names, take_item(rest, max_hosts - names.size()));
  } catch (const BadInput& error) {
    throw BadInput(R"(cannot read the hostlist "{}": {})", text.substr(0, 80), error.what());
  }
  return names;
}

}  // namespace hwlimits
