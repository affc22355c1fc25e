#include <cmath>

#include "result/json.hpp"
#include "result/result_json.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "support/unicode.hpp"

namespace hwlimits {
namespace {

/// Whole numbers stay exact; the rest keep seven digits, far below any measurement's noise.
Json number(double value) {
  if (!std::isfinite(value)) throw Error("a figure is not a finite number");
  if (value == std::round(value) && std::abs(value) < 1e15) return static_cast<std::int64_t>(value);
  const double rounded = Json::parse(fmt::format("{:.6e}", value));
  return rounded == std::round(rounded) && std::abs(rounded) < 1e15 ? Json(static_cast<std::int64_t>(rounded))
                                                                    : Json(rounded);
}

Json json_of(const Fields& fields) {
  Json json = Json::object();
  for (const auto& [key, value] : fields) json[key] = hwlimits::json_of(value);
  return json;
}

void add_figure(Json& json, const Figure& figure) {
  json["value"] = number(figure.value);
  if (figure.low) json["low"] = number(*figure.low);
  if (figure.high) json["high"] = number(*figure.high);
  if (figure.typical) json["typical"] = number(*figure.typical);
  json["samples"] = Json::array();
  for (const double sample : figure.samples) json["samples"].push_back(number(sample));
}

void add_fields(Json& json, const Fact& fact) { json["value"] = hwlimits::json_of(fact.value); }

void add_fields(Json& json, const BenchmarkRun& run) {
  json["status"] = name_of(run.status);
  if (run.status != Status::ok) json["reason"] = run.reason;
  if (run.wrong_output) json["wrong_output"] = true;
  json["method_version"] = run.method_version;
  json["seconds"] = number(run.seconds);
  if (run.other_load) json["other_load"] = number(*run.other_load);
  if (run.throttled) json["throttled"] = number(*run.throttled);
  if (run.passes > 1) json["passes"] = run.passes;
  json["method"] = run.method;
}

void add_fields(Json& json, const Metric& metric) {
  json["label"] = metric.label;
  add_figure(json, metric.figure);
  json["statistic"] = metric.figure.statistic;
  json["unit"] = metric.unit;
  json["better"] = name_of(metric.better);
  if (metric.limit) json["limit"] = number(*metric.limit);
  json["benchmark"] = metric.benchmark;
  json["conditions"] = json_of(metric.conditions);
}

void add_fields(Json& json, const Curve& curve) {
  json["label"] = curve.label;
  json["x_unit"] = curve.x_unit;
  json["unit"] = curve.unit;
  json["benchmark"] = curve.benchmark;
  json["conditions"] = json_of(curve.conditions);
  json["points"] = Json::array();
  for (const auto& point : curve.points) {
    Json entry{{"x", number(point.x)}};
    add_figure(entry, point.figure);
    json["points"].push_back(std::move(entry));
  }
}

void add_fields(Json& json, const Unmeasured& gap) {
  json["benchmark"] = gap.benchmark;
  json["reason"] = gap.reason;
}

void add_fields(Json& json, const Finding& finding) {
  json["severity"] = finding.severity;
  json["message"] = finding.message;
  json["evidence"] = json_of(finding.evidence);
}

/// It adds to the text in place, since a cluster's links make it large.
template <class Record>
void add_section(std::string& text, const char* key, const std::vector<Record>& records) {
  text += fmt::format(",\n \"{}\": [", key);
  for (const auto& record : records) {
    Json json{{"id", record.id}, {"on", record.on}};
    add_fields(json, record);
    text.append(&record == records.data() ? "\n  " : ",\n  ").append(dump(json));
  }
  text += ']';
}

/// Absent where there are none, so that an older result is written back as it was.
std::string descriptions_section(const std::vector<MetricSpec>& descriptions) {
  std::vector<std::string> lines;
  for (const auto& spec : descriptions) lines.push_back("\n  " + dump(hwlimits::json_of(spec)));
  return lines.empty() ? "" : fmt::format(",\n \"descriptions\": [{}]", join(lines, ","));
}

std::string check_section(const CheckRecord& check) {
  std::vector<std::string> lines;
  for (const auto& line : check.lines) {
    lines.push_back("\n  " + dump(Json{{"id", line.id},
                                       {"table", line.table},
                                       {"required", line.required},
                                       {"measured", line.measured},
                                       {"verdict", line.verdict},
                                       {"advice", line.advice}}));
  }
  return fmt::format(
      ",\n \"check\": {{\"name\": {}, \"verdict\": {}, \"devices\": {},\n  \"spec\": {},\n  \"lines\": [{}]{}}}",
      dump(check.name), dump(check.verdict), dump(check.devices), dump(check.spec), join(lines, ","),
      check.profile.empty() ? "" : ",\n  \"profile\": " + dump(Json::parse(check.profile)));
}

}  // namespace

std::string dump(const Json& json, int indent) {
  const auto escaped = [](char32_t code) {
    // The library has escaped those within strings, so this one is layout.
    return code == '\n' ? std::string("\n") : fmt::format("\\u{:04x}", static_cast<std::uint32_t>(code));
  };
  return with_controls_replaced(json.dump(indent, ' ', false, Json::error_handler_t::replace), escaped);
}

Json json_of(const Value& value) {
  if (const auto* real = std::get_if<double>(&value.data)) return number(*real);
  return std::visit([](const auto& held) { return Json(held); }, value.data);
}

std::string to_json(const Result& result) {
  const Json tool{
      {"version", result.tool.version}, {"commit", result.tool.commit}, {"command", result.tool.command}};
  std::string text = fmt::format("{{\"format\": \"hwlimits-result\", \"format_version\": {},\n", format_version) +
                     fmt::format(" \"name\": {}, \"started\": {}, \"complete\": {},{}\n \"tool\": {}",
                                 dump(result.name), dump(result.started), result.complete,
                                 result.is_anonymized ? R"( "anonymized": true,)" : "", dump(tool));
  if (result.check) text += check_section(*result.check);
  add_section(text, "facts", result.facts);
  add_section(text, "benchmarks", result.benchmarks);
  add_section(text, "metrics", result.metrics);
  add_section(text, "curves", result.curves);
  add_section(text, "unmeasured", result.unmeasured);
  add_section(text, "findings", result.findings);
  text += descriptions_section(result.descriptions) + "}\n";
  return text;
}

}  // namespace hwlimits
