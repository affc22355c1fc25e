#include "judge/spec/check.hpp"

#include "judge/facts.hpp"
#include "support/text.hpp"

namespace hwlimits {

bool has_remedy(const Requirement& line) {
  const bool is_ordered = line.words.empty() || line.term.is(FactType::version);
  const bool caps_a_fact = !line.term.is_metric() && is_ordered && line.relation != Relation::at_least &&
                           line.relation != Relation::above;
  return !line.term.spec.remedy.text.empty() && !caps_a_fact;
}

std::vector<std::string> found_causes(const Remedy& remedy, const Result& result, const Place& place) {
  std::vector<std::string> causes;
  for (const auto& finding : result.findings) {
    const bool bears_on_it = finding.on == place || finding.on == host;
    if (bears_on_it && contains(remedy.causes, finding.id)) causes.push_back(finding.message);
  }
  return causes;
}

std::string remedy_for(const Requirement& line, const Result& result, const Place& place) {
  if (!line.remedy.empty()) return line.remedy;
  const Remedy& advice = line.term.spec.remedy;
  if (!has_remedy(line))
    return "The machine differs from the spec here; ask the spec's author whether that matters.";
  // The findings would ask for all that the card can do, which is more than the line needs.
  if (std::string link = link_advice(line, result, place); !link.empty()) return link;
  const auto causes = found_causes(advice, result, place);
  return causes.empty() ? advice.text : join(causes, " ");
}

namespace {

/// These cost nothing to try, so they come before any purchase.
std::vector<std::string> free_steps(const LineCheck& line, const Result& result) {
  const auto may_be_cause = [&](const char* id) {
    return result.finding(id) != nullptr && contains(line.requirement.term.spec.remedy.causes, id);
  };
  std::vector<std::string> steps;
  if (may_be_cause("machine.on_battery")) steps.emplace_back("plug in the power cable");
  if (may_be_cause("os.power_saving"))
    steps.emplace_back("choose Best performance in Windows's power settings, with Energy saver off");
  return steps;
}

std::string general_advice(const LineCheck& line, const Result& result) {
  if (line.measured == no_gpu) return "No graphics card was found. It needs one that meets the requirements.";
  if (!has_remedy(line.requirement)) return "This computer differs here. Ask support whether that matters.";
  if (std::string link = link_advice(line.requirement, result, line.on); !link.empty()) return link;
  const Remedy& remedy = line.requirement.term.spec.remedy;
  if (contains(remedy.causes, "ram.one_module") && result.finding("ram.one_module") != nullptr)
    return "It has only one memory module. Add a second of the same kind, which can double this figure.";
  return remedy.for_customers.empty() ? remedy.text : remedy.for_customers;
}

std::string advice_on_failure(const LineCheck& line, const Result& result) {
  std::string advice = line.requirement.remedy.empty() ? general_advice(line, result) : line.requirement.remedy;
  if (line.measured == no_gpu) return advice;
  const auto steps = free_steps(line, result);
  return steps.empty()
             ? advice
             : "First " + join(steps, ", ") + ", and run the check again. If it still falls short: " + advice;
}

std::string advice_on_doubt(const LineCheck& line, const Result& result) {
  if (line.doubt == Doubt::base_pages)
    return "This system manages memory differently from the one that the requirement was set on, and that alone "
           "could explain the difference. Buy nothing for this; ask support.";
  if (line.doubt == Doubt::of_the_figure)
    return "The check could not measure this reliably here. Buy nothing for this; ask support.";
  auto steps = free_steps(line, result);
  steps.insert(steps.begin(), "Close other programs");
  const char* why = line.doubt == Doubt::disturbance ? "Other work slowed the computer while this was measured. "
                                                     : "It is too close to call. ";
  return why + join(steps, ", ") + ", and run the check again.";
}

}  // namespace

std::string customer_advice(const LineCheck& line, const Result& result) {
  switch (line.verdict) {
    case Verdict::pass:
      return {};
    case Verdict::fail:
      return advice_on_failure(line, result);
    case Verdict::inconclusive:
      return advice_on_doubt(line, result);
    default:
      return line.advice;
  }
}

}  // namespace hwlimits
