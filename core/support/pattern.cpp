#include "support/pattern.hpp"

#include <boost/mpl/integral_c.hpp>
#include <iterator>
#include <type_traits>

// Before 1.81, Boost works out the neighbours of an enumerator at compile time, which clang 16 and later refuse.
template <class Enum, Enum value>
requires std::is_enum_v<Enum>
struct boost::mpl::integral_c<Enum, value> : std::integral_constant<Enum, value> {
};

#include <boost/xpressive/xpressive_dynamic.hpp>

namespace hwlimits {

namespace regex = boost::xpressive;

struct Pattern::Compiled {
  regex::cregex expression;
};

Pattern::Pattern(std::string_view expression)
    : compiled_(std::make_shared<Compiled>(Compiled{
          regex::cregex::compile(expression.data(), expression.size(), regex::regex_constants::single_line)})) {}

bool Pattern::matches(std::string_view whole_text) const {
  return regex::regex_match(whole_text.data(), whole_text.data() + whole_text.size(), compiled_->expression);
}

std::vector<std::string> Pattern::search(std::string_view text) const {
  regex::cmatch found;
  if (!regex::regex_search(text.data(), text.data() + text.size(), found, compiled_->expression)) return {};
  return {found.begin(), found.end()};
}

std::string Pattern::replace(std::string_view text, const std::string& format) const {
  std::string changed;
  regex::regex_replace(std::back_inserter(changed), text.data(), text.data() + text.size(), compiled_->expression,
                       format);
  return changed;
}

std::string_view Pattern::skip(std::string_view text) const {
  // A match keeps its memory for the next, and a log may have a million lines.
  thread_local regex::cmatch match;
  const bool found = regex::regex_search(text.data(), text.data() + text.size(), match, compiled_->expression,
                                         regex::regex_constants::match_continuous);
  return found ? text.substr(match.length()) : text;
}

}  // namespace hwlimits
