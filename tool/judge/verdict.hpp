// The one type of verdict, for a line of a spec, a check, a machine and a fleet.
#pragma once

#include <algorithm>
#include <array>
#include <functional>

#include "support/exit_status.hpp"

namespace hwlimits {

/// They are ordered so that the later one outranks the earlier. A note judges nothing, and a warning is no fault.
enum class Verdict { note, pass, warn, not_judged, inconclusive, not_measured, fail };

inline const char* name_of(Verdict verdict) {
  constexpr std::array names{"NOTE", "PASS", "WARN", "NOT JUDGED", "INCONCLUSIVE", "NOT MEASURED", "FAIL"};
  return names.at(static_cast<std::size_t>(verdict));
}

/// Whether the user should be told of a problem.
inline bool is_amiss(Verdict verdict) { return verdict >= Verdict::warn && verdict != Verdict::not_judged; }

/// Gives the verdict on a whole from those on the parts that it must cover. Warnings leave it passed.
template <class Parts, class VerdictOf = std::identity>
Verdict verdict_over(Parts&& parts, VerdictOf verdict_of = {}) {
  Verdict worst = Verdict::pass;
  for (const auto& part : parts) worst = std::max(worst, Verdict{std::invoke(verdict_of, part)});
  return worst == Verdict::warn ? Verdict::pass : worst;
}

inline int exit_status_of(Verdict verdict) {
  if (verdict <= Verdict::warn) return exit_status::done;
  return verdict == Verdict::fail ? exit_status::verdict_is_no : exit_status::no_verdict;
}

}  // namespace hwlimits
