#pragma once

namespace hwlimits {

/// From best to worst, so that std::max combines several.
enum class Verdict { pass, inconclusive, not_measured, fail };

inline const char* name_of(Verdict verdict) {
  switch (verdict) {
    case Verdict::pass:
      return "PASS";
    case Verdict::inconclusive:
      return "INCONCLUSIVE";
    case Verdict::not_measured:
      return "NOT MEASURED";
    default:
      return "FAIL";
  }
}

}  // namespace hwlimits
