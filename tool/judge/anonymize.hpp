#pragma once

#include <set>

#include "result/result.hpp"

namespace hwlimits {

/// Removes what could say whose machine it was: names, paths, serial numbers and addresses. The hardware's
/// description stays.
class Anonymizer {
 public:
  /// Call it for every result first, because one may mention another's name.
  void learn(const Result& result);
  /// Names become `stem` and a number, in their natural order. Call it once, after learn().
  void number_names(const std::string& stem);

  Result apply(Result result) const;
  std::string scrub(const std::string& text) const;

 private:
  void learn_from_text(const std::string& text);
  std::string place_for(const std::string& on) const;
  void scrub(Fields& fields) const;

  /// Machines' names, with what stands for each.
  std::map<std::string, std::string> names_;
  /// Users' names, and arguments that may hold spaces.
  std::set<std::string> secrets_;
};

}  // namespace hwlimits
