// Pages and figures say that hwlimits made them, so that a later command knows what it may replace or publish.
#pragma once

#include <string>

namespace hwlimits {

inline std::string signature_of(bool is_anonymized) {
  return is_anonymized ? "Made by hwlimits, anonymized." : "Made by hwlimits.";
}

/// A link's definition that nothing uses shows in no viewer.
inline std::string markdown_signature(bool is_anonymized) {
  return "[//]: # (" + signature_of(is_anonymized) + ")";
}

/// The start of a tag that forbids a page to load anything. The pages of every release have it.
inline constexpr const char* page_policy =
    R"(<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline')";

}  // namespace hwlimits
