#include <pugixml.hpp>

#include <sstream>

#include "render/check_output.hpp"
#include "support/text.hpp"
#include "support/unicode.hpp"

namespace hwlimits {
namespace {

/// XML can hold neither control characters nor broken UTF-8.
std::string fit_for_xml(const std::string& text) { return printable(valid_utf8(text)); }

void set_text(pugi::xml_node node, const char* attribute, const std::string& text) {
  node.append_attribute(attribute) = fit_for_xml(text).c_str();
}

/// No verdict is an error and not a skip, which CI would show as green. A recommendation never fails a build.
const char* element_for_miss(const LineCheck& line) {
  if (!line.requirement.required) return "skipped";
  return line.verdict == Verdict::fail ? "failure" : "error";
}

void add_suite(pugi::xml_node suites, const CheckedMachine& machine) {
  pugi::xml_node suite = suites.append_child("testsuite");
  std::map<std::string, int> misses;
  for (const auto& line : machine.check.lines) {
    const Requirement& requirement = line.requirement;
    pugi::xml_node test = suite.append_child("testcase");
    set_text(test, "classname", machine.name + (requirement.required ? ".require" : ".recommend"));
    set_text(test, "name", requirement.term.spec.id + " " + requirement.text());
    if (line.verdict == Verdict::pass) continue;
    ++misses[element_for_miss(line)];
    pugi::xml_node miss = test.append_child(element_for_miss(line));
    set_text(miss, "message", name_of(line.verdict) + (line.measured.empty() ? "" : ": " + line.measured));
    miss.text() = fit_for_xml(line.advice).c_str();
  }
  set_text(suite, "name", machine.name);
  suite.append_attribute("tests") = machine.check.lines.size();
  suite.append_attribute("failures") = misses["failure"];
  suite.append_attribute("errors") = misses["error"];
  suite.append_attribute("skipped") = misses["skipped"];
}

}  // namespace

std::string checks_as_junit(const Spec& spec, const CheckedMachines& machines) {
  pugi::xml_document document;
  pugi::xml_node declaration = document.append_child(pugi::node_declaration);
  set_text(declaration, "version", "1.0");
  set_text(declaration, "encoding", "UTF-8");
  pugi::xml_node suites = document.append_child("testsuites");
  set_text(suites, "name", spec.name);
  for (const auto& machine : machines) add_suite(suites, machine);
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

}  // namespace hwlimits
