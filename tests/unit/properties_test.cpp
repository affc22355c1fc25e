// Seeded property tests. CTest sets the seed through RC_PARAMS.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>
#include <random>
#include <set>

#include "memory/ladder.hpp"
#include "result/result_json.hpp"
#include "result/text.hpp"

namespace hwlimits {
namespace {

/// Follows the pointers themselves, from the first line that is on the cycle.
std::size_t cycle_length(const Chain& chain) {
  const auto words = chain.memory().as<void*>();
  const auto start = std::find_if(words.begin(), words.end(),
                                  [](void* word) { return reinterpret_cast<std::uintptr_t>(word) > 1; });
  std::set<void*> seen;
  void* at = &*start;
  while (seen.insert(at).second) at = *static_cast<void**>(at);
  return at == &*start ? seen.size() : 0;
}

RC_GTEST_PROP(Chain, IsOneCycleThroughEveryLine, ()) {
  const auto lines = *rc::gen::resize(100, rc::gen::inRange<Bytes>(1, 700));
  const auto spacing = *rc::gen::element<Bytes>(64, 4096);
  const int layout = *rc::gen::resize(100, rc::gen::inRange(0, 3));
  Chain chain(lines * spacing, 64, Pages::base);
  if (layout == 0) {
    chain.link_random((lines + 1) / 2 * 64);
    chain.link_random(lines * 64);
  }
  if (layout == 1) chain.link_in_groups(lines * 64, 4096);
  if (layout == 2) chain.link_spaced(lines, spacing);
  RC_ASSERT(cycle_length(chain) == lines);
}

RC_GTEST_PROP(Ladder, RecoversPlateausFromNoisyRampsWithSpikes, (unsigned seed)) {
  const std::array<double, 3> sizes{*rc::gen::element(32., 48., 64., 128.) * KiB,
                                    *rc::gen::element(1., 1.25, 2.) * MiB, *rc::gen::element(24., 32., 48.) * MiB};
  const std::array<double, 4> latencies{1.2e-9, *rc::gen::element(3.5e-9, 5e-9), *rc::gen::element(14e-9, 30e-9),
                                        120e-9};
  std::mt19937 random(seed);
  std::normal_distribution<double> noise(1, 0.02);
  std::vector<Point> curve;
  for (const Bytes size : ladder_sizes(512 * MiB, 4)) {
    const auto x = static_cast<double>(size);
    double latency = latencies[0];
    // Misses rise from none at the capacity to all at one and a half times it.
    for (int level = 0; level < 3; ++level)
      latency += (latencies[level + 1] - latencies[level]) * std::clamp(2 * (x / sizes[level] - 1), 0., 1.);
    curve.push_back({x, {.value = latency * noise(random)}});
  }
  curve[1 + random() % 6].figure.value *= 3;

  const Levels levels = name_levels(curve);
  for (int level = 0; level < 3; ++level) {
    RC_ASSERT(levels[level].has_value());
    const Figure capacity = levels[level]->capacity.value();
    RC_ASSERT(std::abs(levels[level]->latency.value / latencies[level] - 1) < 0.06);
    RC_ASSERT(*capacity.low <= 1.01 * sizes[level] && sizes[level] <= *capacity.high);
    RC_ASSERT(*capacity.high / *capacity.low <= 2.01);
  }
}

RC_GTEST_PROP(Units, RoundTripToThreeDigits, ()) {
  const char* base =
      *rc::gen::element(unit::seconds, unit::bytes, unit::bandwidth, unit::flops, unit::hertz, unit::rate);
  const double value =
      std::pow(10, *rc::gen::resize(100, rc::gen::inRange(0, 14000)) / 1000.0) * (base == unit::seconds ? 1e-9 : 1);
  RC_ASSERT(std::abs(parse_quantity(format_quantity(value, base), base) / value - 1) < 0.0051);
}

RC_GTEST_PROP(Ranges, RoundTrip, (const std::set<std::uint8_t>& numbers)) {
  const std::vector<int> list(numbers.begin(), numbers.end());
  RC_ASSERT(parse_ranges(format_ranges(list)) == list);
}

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
  result.facts = {{"a", text(), count}, {"b", host, text()}};
  result.benchmarks = {{text(), host, Status::failed, text(), 3, 1.5, text(), 0.25}};
  result.metrics = {{text(), host, figure(), unit::seconds, Better::lower, text(), text(), fields, 4e9}};
  result.curves = {{text(), host, text(), unit::bytes, unit::seconds, text(), fields, {{1258291201, figure()}}}};
  result.unmeasured = {{text(), host, text(), text()}};
  result.findings = {{text(), host, "info", text(), fields}};
  RC_ASSERT(parse_result(to_json(result), "test") == result);
}

}  // namespace
}  // namespace hwlimits
