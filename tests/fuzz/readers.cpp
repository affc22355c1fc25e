#include "fuzz/readers.hpp"

#include <cmath>
#include <set>

#include "importers/import.hpp"
#include "importers/kernel_table.hpp"
#include "judge/compare/compare.hpp"
#include "judge/rules/rules.hpp"
#include "judge/spec/check.hpp"
#include "result/result_json.hpp"
#include "support/hostlist.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

void expect(bool holds, const char* what) {
  if (!holds) throw std::logic_error(what);
}

const Vocabulary& vocabulary() {
  static const Vocabulary known = [] {
    const std::vector<MetricSpec> metrics = {{"ram.latency", unit::seconds, Better::lower, "Latency"},
                                             {"ram.bandwidth.triad", unit::bandwidth, Better::higher, "Triad"},
                                             {"gpu.h2d.pinned", unit::bandwidth, Better::higher, "Copy"},
                                             {"cpu.flops.fp32", unit::flops, Better::higher, "Peak"},
                                             {"disk.iops.read", unit::rate, Better::higher, "Reads"}};
    Vocabulary all;
    all.add("some", metrics);
    return all;
  }();
  return known;
}

/// What we write, we must be able to read.
Result saved_and_opened(const Result& result) {
  try {
    return parse_result(to_json(result), "saved");
  } catch (const BadInput& error) {
    throw std::logic_error(error.what());
  }
}

void read_quantity(const std::string& text) {
  for (const char* base : {unit::bytes, unit::seconds, unit::bandwidth, unit::flops, unit::hertz, unit::rate,
                           unit::number, unit::operations}) {
    try {
      const double value = parse_quantity(text, base);
      expect(std::isfinite(value) && value >= 0, "a quantity is finite and not negative");
      expect(!format_quantity(value, base).empty(), "a quantity can be printed");
    } catch (const BadInput&) {
      continue;
    }
  }
}

void read_hostlist(const std::string& text) {
  const auto names = parse_hostlist(text);
  expect(names.size() <= max_hosts, "a hostlist keeps to its limit");
  if (names.size() > 200) return;
  const auto again = parse_hostlist(format_hostlist(names));
  expect(std::set(names.begin(), names.end()) == std::set(again.begin(), again.end()), "the names come back");
}

void read_spec(const std::string& text) {
  const Spec spec = parse_spec(text, "spec", vocabulary());
  expect(check_spec(spec, {}).lines.size() == spec.lines.size(), "each line gets a verdict");
}

void read_log(const std::string& text) {
  Result result;
  import_logs({{"log", text}}, vocabulary(), result);
  expect(saved_and_opened(result).metrics.size() == result.metrics.size(), "every imported figure is saved");
}

void read_kernels(const std::string& text) {
  for (const auto& kernel : parse_kernels(text, "kernels"))
    expect(std::isfinite(kernel.flops + kernel.bytes + kernel.seconds) && kernel.seconds > 0,
           "a kernel has a time");
}

void read_result(const std::string& text) {
  Result result = parse_result(text, "result");
  expect(saved_and_opened(result).metrics.size() == result.metrics.size(), "every figure is saved again");
  findings_for(result);
  Vocabulary learnt = vocabulary();
  learnt.add(result);
  compare({{"a", {result}}, {"b", {result, result}}}, learnt);
}

}  // namespace

const std::map<std::string, void (*)(const std::string&)>& readers() {
  static const std::map<std::string, void (*)(const std::string&)> all{
      {"units", read_quantity}, {"hostlists", read_hostlist}, {"specs", read_spec},
      {"logs", read_log},       {"kernels", read_kernels},    {"results", read_result}};
  return all;
}

}  // namespace hwlimits
