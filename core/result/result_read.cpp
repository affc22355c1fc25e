#include <set>

#include "result/json_node.hpp"
#include "result/result_json.hpp"
#include "support/error.hpp"
#include "support/pattern.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

using Node = JsonNode;

Figure read_figure(const Node& node) {
  Figure figure{.value = node["value"].number(),
                .low = node.number_if_present("low"),
                .high = node.number_if_present("high"),
                .samples = node.list("samples", [](const Node& sample) { return sample.number(); }),
                .typical = node.number_if_present("typical")};
  node["value"].expect(
      figure.low.value_or(figure.value) <= figure.value && figure.value <= figure.high.value_or(figure.value),
      "between low and high");
  return figure;
}

Place read_place(const Node& node) { return Place(node.text()); }

Fact read_fact(const Node& node) {
  Fact fact{FactId::stored(node["id"].text()), read_place(node["on"]), node["value"].value()};
  // The first release wrote the memory's speed as text, such as "3200 MT/s".
  if (fact.id == "ram.speed" && fact.value.text().ends_with(" MT/s")) {
    if (const auto megatransfers = leading_integer(fact.value.text()))
      fact.value = 1e6 * static_cast<double>(*megatransfers);
  }
  return fact;
}

/// Results up to release bc34c11 have only the reason, as has an error that one MPI rank hands to another.
bool tells_of_wrong_output(const Node& run) {
  static const Pattern wrong(
      "gave (a )?wrong|the wrong (line|node|block)|wrong (elements|data)|miscounted|corrupted the data|"
      "arrived changed|did not read back|store was lost|lost a write|did not hold what|lost count");
  return run["status"].text() == name_of(Status::failed) && wrong.occurs_in(run.text_or_empty("reason"));
}

BenchmarkRun read_run(const Node& node) {
  return {.id = node["id"].text(),
          .on = read_place(node["on"]),
          .status = node["status"].one_of({Status::ok, Status::skipped, Status::failed}),
          .reason = node.text_or_empty("reason"),
          .method_version = node.has("method_version") ? node["method_version"].version() : 1,
          .seconds = node.number_if_present("seconds").value_or(0),
          .method = node.text_or_empty("method"),
          .other_load = node.number_if_present("other_load"),
          .throttled = node.number_if_present("throttled"),
          .passes = node.has("passes") ? node["passes"].version() : 1,
          .wrong_output = node.has("wrong_output") ? node["wrong_output"].flag() : tells_of_wrong_output(node)};
}

Metric read_metric(const Node& node) {
  Metric metric{.id = node["id"].text(),
                .on = read_place(node["on"]),
                .figure = read_figure(node),
                .unit = node["unit"].text(),
                .better = node["better"].one_of({Better::higher, Better::lower, Better::neither}),
                .label = node.text_or_empty("label"),
                .benchmark = node.text_or_empty("benchmark"),
                .conditions = node.fields("conditions"),
                .limit = node.number_if_present("limit")};
  metric.figure.statistic = node["statistic"].text();
  if (metric.limit) node["limit"].expect(*metric.limit > 0, "above zero");
  return metric;
}

Curve read_curve(const Node& node) {
  return {.id = CurveId::stored(node["id"].text()),
          .on = read_place(node["on"]),
          .label = node.text_or_empty("label"),
          .x_unit = node["x_unit"].text(),
          .unit = node["unit"].text(),
          .benchmark = node.text_or_empty("benchmark"),
          .conditions = node.fields("conditions"),
          .points = node.list("points", [](const Node& point) {
            return Point{point["x"].number(), read_figure(point)};
          })};
}

Unmeasured read_unmeasured(const Node& node) {
  return {node["id"].text(), read_place(node["on"]), node.text_or_empty("benchmark"), node["reason"].text()};
}

Finding read_finding(const Node& node) {
  return {node["id"].text(), read_place(node["on"]), node["severity"].text(), node["message"].text(),
          node.fields("evidence")};
}

template <class Record>
void refuse_repeats(const std::vector<Record>& records, const char* kind) {
  std::set<std::pair<std::string_view, std::string_view>> seen;
  for (const auto& record : records) {
    if (!seen.emplace(record.id, record.on.text()).second) {
      throw BadInput("{} {} on {} occurs twice", kind, record.id, record.on);
    }
  }
}

CheckRecord::Line read_check_line(const Node& node) {
  return {node["id"].text(),       node["table"].text(),   node["required"].text(),
          node["measured"].text(), node["verdict"].text(), node["advice"].text()};
}

CheckRecord read_check_record(const Node& node) {
  return {.name = node["name"].text(),
          .spec = node["spec"].text(),
          .devices = node.list("devices", read_place),
          .verdict = node["verdict"].text(),
          .lines = node.list("lines", read_check_line),
          .profile = node.has("profile") ? dump(node["profile"].json()) : ""};
}

Result read_result(const OwnJson& json) {
  const Node root = json.root();
  Result result;
  result.name = root["name"].text();
  result.started = root.text_or_empty("started");
  result.complete = root["complete"].flag();
  result.is_anonymized = root.has("anonymized") && root["anonymized"].flag();
  if (root.has("tool")) {
    const Node tool = root["tool"];
    result.tool = {tool.text_or_empty("version"), tool.text_or_empty("commit"),
                   tool.list("command", [](const Node& word) { return word.text(); })};
  }
  result.facts = json.list("facts", read_fact);
  result.benchmarks = json.list("benchmarks", read_run);
  if (!root.has("metrics")) throw BadInput("metrics is missing");
  result.metrics = json.list("metrics", read_metric);
  result.curves = json.list("curves", read_curve);
  result.unmeasured = json.list("unmeasured", read_unmeasured);
  result.findings = json.list("findings", read_finding);
  result.descriptions = json.list("descriptions", [](const Node& node) { return node.metric_spec(); });
  if (root.has("check")) result.check = read_check_record(root["check"]);
  refuse_oversized(result);
  refuse_repeats(result.facts, "fact");
  refuse_repeats(result.metrics, "metric");
  refuse_repeats(result.curves, "curve");
  return result;
}

}  // namespace

void refuse_oversized(const Result& result) {
  std::set<std::string_view> places;
  std::size_t records = 0;
  const auto count = [&](const auto& list) {
    for (const auto& record : list) {
      // A cluster has more nodes than a machine has devices.
      if (record.on.is_pair() || record.on.kind() == Place::Kind::node) continue;
      places.insert(record.on.text());
      ++records;
    }
  };
  count(result.facts);
  count(result.metrics);
  count(result.curves);
  const auto limit = [](std::size_t found, std::size_t most, const char* what) {
    if (found > most) throw BadInput("{} {} are more than the limit of {}", found, what, most);
  };
  limit(records, 10'000, "facts, metrics and curves");
  limit(result.descriptions.size(), 10'000, "descriptions");
  limit(places.size(), 256, "devices and other places");
  limit(result.benchmarks.size(), 4096, "benchmarks");
}

Result parse_result(std::string_view text, const std::string& source) {
  try {
    const OwnJson json(text, "run");
    const Node root = json.root();
    if (!root.has("format") || root["format"].json() != "hwlimits-result")
      throw OtherKind("{}: not a hwlimits result; give a file that `hwlimits run` wrote", source);
    if (const int version = root["format_version"].version(); version > format_version) {
      throw BadInput("format_version {} is newer than this hwlimits reads ({}); upgrade hwlimits", version,
                     format_version);
    }
    try {
      return read_result(json);
    } catch (const BadInput& error) {
      throw BadInput("{}; restore the file or measure again", error.what());
    }
  } catch (const OtherKind&) {
    throw;
  } catch (const BadInput& error) {
    throw BadInput("{}: {}", source, error.what());
  }
}

}  // namespace hwlimits
