// Verdicts for programs.
#include <fmt/format.h>

#include "render/check_output.hpp"
#include "render/table_formats.hpp"
#include "result/json.hpp"

namespace hwlimits {
namespace {

Json line_json(const LineCheck& line) {
  const Requirement& requirement = line.requirement;
  Json json{{"id", requirement.term.spec.id},
            {"on", line.on},
            {"table", requirement.required ? "require" : "recommend"},
            {"required", requirement.text()},
            {"verdict", name_of(line.verdict)},
            {"measured", line.measured}};
  if (requirement.words.empty())
    json.update({{"operator", symbol_of(requirement.relation)},
                 {"bound", requirement.bound},
                 {"unit", requirement.term.spec.unit}});
  if (line.figure) json["value"] = line.figure->value;
  if (line.figure && line.figure->low && line.figure->high)
    json.update({{"low", *line.figure->low}, {"high", *line.figure->high}});
  json["advice"] = line.advice;
  return json;
}

/// No verdict is an error and not a skip, which CI would show as green. A recommendation never fails a build.
const char* junit_element(const LineCheck& line) {
  if (line.verdict == Verdict::pass) return "";
  return !line.requirement.required ? "skipped" : line.verdict == Verdict::fail ? "failure" : "error";
}

}  // namespace

std::string checks_as_json(const Spec& spec, const CheckedMachines& machines) {
  const auto machine_json = [](const CheckedMachine& machine) {
    return Json{{"name", machine.name},
                {"verdict", name_of(machine.check.verdict())},
                {"device", machine.check.device},
                {"lines", list_of(machine.check.lines, line_json)}};
  };
  return dump({{"spec", spec.name},
               {"verdict", name_of(verdict_of(machines))},
               {"results", list_of(machines, machine_json)}},
              1) +
         "\n";
}

std::string checks_as_junit(const Spec& spec, const CheckedMachines& machines) {
  std::string suites;
  for (const auto& machine : machines) {
    std::string cases;
    std::map<std::string, int> counts;
    for (const auto& line : machine.check.lines) {
      const Requirement& requirement = line.requirement;
      const std::string element = junit_element(line);
      ++counts[element];
      cases += fmt::format(R"(    <testcase classname="{}.{}" name="{}">)", xml_text(machine.name),
                           requirement.required ? "require" : "recommend",
                           xml_text(requirement.term.spec.id + " " + requirement.text()));
      const std::string message = name_of(line.verdict) + (line.measured.empty() ? "" : ": " + line.measured);
      if (!element.empty())
        cases += fmt::format(R"(<{0} message="{1}">{2}</{0}>)", element, xml_text(message), xml_text(line.advice));
      cases += "</testcase>\n";
    }
    suites += fmt::format(
        "  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\">\n{}  </testsuite>\n",
        xml_text(machine.name), machine.check.lines.size(), counts["failure"], counts["error"], counts["skipped"],
        cases);
  }
  return fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"{}\">\n{}</testsuites>\n",
                     xml_text(spec.name), suites);
}

}  // namespace hwlimits
