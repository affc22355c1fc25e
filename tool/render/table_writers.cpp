// Writes JUnit XML and CSV.
#include <array>
#include <map>
#include <pugixml.hpp>
#include <sstream>

#include "render/exports.hpp"
#include "support/text.hpp"
#include "support/unicode.hpp"

namespace hwlimits {
namespace {

/// XML can hold neither control characters nor broken UTF-8.
std::string fit_for_xml(const std::string& text) { return printable(valid_utf8(text)); }

void set_text(pugi::xml_node node, const char* attribute, const std::string& text) {
  node.append_attribute(attribute) = fit_for_xml(text).c_str();
}

/// JUnit has no warning. A skip leaves a build green and still shows its message, so a verdict that is needed and
/// missing is an error instead.
const char* element_for(Verdict miss) {
  if (miss <= Verdict::not_judged) return "skipped";
  return miss == Verdict::fail ? "failure" : "error";
}

void add_suite(pugi::xml_node element, const JunitSuite& suite) {
  std::map<std::string, int> counts;
  for (const auto& one : suite.cases) {
    pugi::xml_node test = element.append_child("testcase");
    set_text(test, "classname", one.classname);
    set_text(test, "name", one.name);
    if (one.verdict == Verdict::pass) continue;
    pugi::xml_node miss = test.append_child(element_for(one.verdict));
    ++counts[miss.name()];
    set_text(miss, "message", one.message);
    miss.text() = fit_for_xml(one.details).c_str();
  }
  set_text(element, "name", suite.name);
  element.append_attribute("tests") = suite.cases.size();
  element.append_attribute("failures") = counts["failure"];
  element.append_attribute("errors") = counts["error"];
  element.append_attribute("skipped") = counts["skipped"];
}

std::string csv_field(const std::string& cell) {
  // A line break is safe between quotes. Any other control character could steer the terminal that shows the file.
  std::string text = printable(cell);
  for (std::size_t at = 0; (at = cell.find('\n', at)) != std::string::npos; ++at) text[at] = '\n';
  // A spreadsheet would run such a cell as a formula.
  if (const std::string bare = trim(text); !bare.empty() && contains(std::string_view("=+-@"), bare.front()))
    text.insert(0, "'");
  return text.find_first_of("\",;\n") == std::string::npos ? text : '"' + replaced(text, "\"", "\"\"") + '"';
}

std::string csv_field(std::optional<double> number) { return number ? fmt::format("{}", *number) : ""; }

}  // namespace

std::string as_junit(const std::string& name, const std::vector<JunitSuite>& suites) {
  pugi::xml_document document;
  pugi::xml_node declaration = document.append_child(pugi::node_declaration);
  set_text(declaration, "version", "1.0");
  set_text(declaration, "encoding", "UTF-8");
  pugi::xml_node root = document.append_child("testsuites");
  set_text(root, "name", name);
  for (const auto& suite : suites) add_suite(root.append_child("testsuite"), suite);
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

void write_csv(std::ostream& out, const CsvRecord& record) {
  std::vector<std::string> fields;
  for (const auto& cell : record)
    fields.push_back(std::visit([](const auto& held) { return csv_field(held); }, cell));
  out << join(fields, ",") << '\n';
}

void write_csv_header(std::ostream& out, CsvContent content) {
  constexpr std::array columns{metric_columns, "id,on,value,unit", "id,on,x,x_unit,value,low,high,unit"};
  out << "name," << columns.at(static_cast<std::size_t>(content)) << '\n';
}

void write_csv(std::ostream& out, const Result& result, CsvContent content) {
  if (content == CsvContent::metrics) {
    for (const auto& metric : result.metrics) write_csv(out, metric_record(result.name, metric));
  } else if (content == CsvContent::facts) {
    for (const auto& fact : result.facts) {
      const auto number = fact.value.number();
      const std::string base_unit = spec_of(fact.id).unit;
      CsvRecord record{result.name, fact.id.text(), fact.on.text()};
      append(record, number ? CsvRecord{number, base_unit == unit::transfers ? unit::rate : base_unit}
                            : CsvRecord{fact.value.text(), ""});
      write_csv(out, record);
    }
  } else {
    for (const auto& curve : result.curves) {
      for (const auto& [x, figure] : curve.points)
        write_csv(out, {result.name, std::string(curve.id), curve.on.text(), x, curve.x_unit, figure.value,
                        figure.low, figure.high, curve.unit});
    }
  }
}

CsvRecord metric_record(const std::string& machine, const Metric& metric) {
  const Figure& figure = metric.figure;
  return {machine,     metric.id,        metric.on.text(),       figure.value, figure.low,      figure.high,
          metric.unit, figure.statistic, name_of(metric.better), metric.limit, metric.benchmark};
}

}  // namespace hwlimits
