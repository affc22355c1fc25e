// Regular expressions in Perl's syntax. The library is slow to compile, so only pattern.cpp includes it.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace hwlimits {

class Pattern {
 public:
  explicit Pattern(std::string_view expression);

  bool matches(std::string_view whole_text) const;
  bool occurs_in(std::string_view text) const { return !search(text).empty(); }
  /// Gives the first match and then its groups, or nothing where there is none.
  std::vector<std::string> search(std::string_view text) const;
  /// Gives the text without a match at its very start.
  std::string_view skip(std::string_view text) const;
  /// Replaces every match. In `format`, $1 is the first group.
  std::string replace(std::string_view text, const std::string& format) const;

 private:
  struct Compiled;
  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace hwlimits
