#include "judge/findings/rules.hpp"
#include "judge/spec/check.hpp"
#include "support/pcie_link.hpp"

namespace hwlimits {
namespace {

/// Where the link could never carry the rate, says which would.
std::string link_needed(const Requirement& line, const Result& result, const std::string& place) {
  const auto generation = result.fact_number("pcie.generation", place);
  const auto width = result.fact_number("pcie.width", place);
  if (!generation || !width || *generation < 1 || *generation > 6 || *width < 1 || *width > 32 ||
      !line.term.spec.fills_link)
    return {};
  // What real copies reach of a link's rate, after packet headers and flow control.
  constexpr double usable = 0.8;
  const Link own{static_cast<int>(*generation), static_cast<int>(*width)};
  for (Link link{own.generation, 16}; link.generation <= 6 && usable * own.encoded_rate() < line.bound;
       ++link.generation) {
    if (usable * link.encoded_rate() < line.bound) continue;
    return fmt::format(
        "The link is PCIe {} x{}, good for about {}; this takes PCIe {} x16. ", generation_name(own.generation),
        own.width, format_quantity(usable * own.encoded_rate(), unit::bandwidth), generation_name(link.generation));
  }
  return {};
}

}  // namespace

std::string remedy_for(const Requirement& line, const Result& result, const std::string& place) {
  const bool caps_a_fact = line.term.kind != TermKind::metric && line.words.empty() &&
                           line.relation != Relation::at_least && line.relation != Relation::above;
  const Remedy& advice = line.term.spec.remedy;
  if (advice.text.empty() || caps_a_fact)
    return "The machine differs from the spec here; ask the spec's author whether that matters.";
  std::vector<std::string> causes;
  for (const auto& finding : result.findings) {
    if (finding.on == place && contains(advice.causes, finding.id)) causes.push_back(finding.message);
  }
  return link_needed(line, result, place) + (causes.empty() ? advice.text : join(causes, " "));
}

}  // namespace hwlimits
