#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "result/result_json.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

RC_GTEST_PROP(ResultFile, RoundTrips, (bool complete, std::int64_t count)) {
  const auto text = [] {
    return join(*rc::gen::container<Value::List>(
                    rc::gen::element<std::string>("a", "\"", "\\", "\n", "µ", "[[", "</script>", "😀")),
                "");
  };
  const auto number = [] { return *rc::gen::resize(100, rc::gen::inRange(1, 999999)) / 1000.0 + 0.0005; };
  const auto figure = [&] {
    const double value = std::stod(std::to_string(number()));
    return Figure{value, value, 1e12, "median", {value, 2.5e-9}};
  };
  const Fields fields{{"text", text()},
                      {"count", count},
                      {"flag", complete},
                      {"real", 0.125},
                      {"list", Value::List{text(), text()}}};
  Result result{text(), text(), complete, {text(), text(), {text()}}, {}, {}, {}, {}, {}, {}};
  result.facts = {{FactId::stored("a"), Place(text()), count}, {"cpu.model", host, text()}};
  result.benchmarks = {{text(), host, Status::failed, text(), 3, 1.5, text(), 0.25}};
  result.metrics = {{text(), host, figure(), unit::seconds, Better::lower, text(), text(), fields, 4e9}};
  result.curves = {{CurveId::stored(text()),
                    host,
                    text(),
                    unit::bytes,
                    unit::seconds,
                    text(),
                    fields,
                    {{1258291201, figure()}}}};
  result.unmeasured = {{text(), host, text(), text()}};
  result.findings = {{text(), host, "info", text(), fields}};
  MetricSpec described{
      .id = "a", .unit = "s", .headline = Headline::on_pages, .meaning = {text()}, .least_difference = 0.125};
  described.remedy = {text(), {text()}, {text()}};
  described.cell = {text(), text(), text()};
  described.roof = {RoofKind::link, text()};
  described.is_share = described.is_round_trip = described.fills_link = complete;
  described.rung = text();
  described.column = text();
  described.scatter = Scatter::core;
  described.subject = Subject::all_gpus;
  result.descriptions = {described, {"b", unit::bytes, Better::lower, text()}};
  RC_ASSERT(parse_result(to_json(result), "test") == result);
}

}  // namespace
}  // namespace hwlimits
