// A result file in memory. docs/result-file.md describes each field.
#pragma once

#include <concepts>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "result/curve_spec.hpp"
#include "result/fact_spec.hpp"
#include "result/figure.hpp"
#include "result/metric_spec.hpp"
#include "result/place.hpp"

namespace hwlimits {

inline constexpr int format_version = 1;

/// A fact's value, a condition or a piece of evidence.
struct Value {
  using List = std::vector<std::string>;
  std::variant<bool, std::int64_t, double, std::string, List> data;

  // NOLINTBEGIN(google-explicit-constructor): conditions read best as plain lists of values
  Value() = default;
  Value(bool flag) : data(flag) {}
  template <std::integral Integer>
  Value(Integer count) : data(static_cast<std::int64_t>(count)) {}
  Value(double number) : data(number) {}
  Value(const char* text) : data(std::string(text)) {}
  Value(std::string text) : data(std::move(text)) {}
  Value(List list) : data(std::move(list)) {}
  // NOLINTEND(google-explicit-constructor)

  std::optional<double> number() const;
  std::string text() const;
  bool operator==(const Value&) const = default;
  bool operator<(const Value& other) const { return data < other.data; }
};

using Fields = std::map<std::string, Value>;
std::optional<double> number_in(const Fields& fields, const std::string& key);
/// Empty when the key is absent.
std::string text_in(const Fields& fields, const std::string& key);

enum class Status { ok, skipped, failed };
const char* name_of(Status status);

struct Fact {
  FactId id;
  Place on;
  Value value;
  bool operator==(const Fact&) const = default;
};

struct BenchmarkRun {
  std::string id;
  Place on;
  Status status = Status::ok;
  std::string reason{};
  int method_version = 1;
  double seconds = 0;
  std::string method{};
  /// The share of the allowed CPUs' time that other programs or the hypervisor took meanwhile.
  std::optional<double> other_load{};
  /// The share of the time that a CPU quota held it back, where one did.
  std::optional<double> throttled{};
  int passes = 1;
  /// It failed because its output was checked and found wrong.
  bool wrong_output = false;
  bool operator==(const BenchmarkRun&) const = default;
};

struct Metric {
  std::string id;
  Place on;
  Figure figure;
  std::string unit;
  Better better = Better::neither;
  std::string label{};
  std::string benchmark{};
  Fields conditions{};
  std::optional<double> limit{};
  bool operator==(const Metric&) const = default;
};

/// Writes into the metric's conditions what its figure has seen, but for the clock.
void note_surroundings(Metric& metric);
/// Reads that back.
Surroundings surroundings_of(const Metric& metric);
/// Ends the interval at the limit, where the figure itself lies under that.
void cut_interval_at_limit(Metric& metric);

/// The condition of a figure that a benchmark has drawn from all its passes so far. That of the last pass stands.
inline constexpr const char* over_passes = "over_passes";
/// The condition that gives the clock in one of several passes, for a figure that the core limits.
inline constexpr const char* pass_clock = "pass_clock";
/// The condition of a curve whose x is measured too, so that passes share only the order of their points.
inline constexpr const char* measured_x = "measured_x";

struct Point {
  double x = 0;
  Figure figure;
  bool operator==(const Point&) const = default;
};

struct Curve {
  CurveId id;
  Place on{};
  std::string label{};
  std::string x_unit{};
  std::string unit{};
  std::string benchmark{};
  Fields conditions{};
  std::vector<Point> points{};
  bool operator==(const Curve&) const = default;
};

struct Finding {
  std::string id;
  Place on;
  std::string severity;
  std::string message;
  Fields evidence{};

  bool is_warning() const { return severity != "info"; }
  bool operator==(const Finding&) const = default;
};

/// A metric that a benchmark declares but could not give here.
struct Unmeasured {
  std::string id;
  Place on;
  std::string benchmark;
  std::string reason;
  bool operator==(const Unmeasured&) const = default;
};

struct Tool {
  std::string version;
  std::string commit;
  std::vector<std::string> command;
  bool operator==(const Tool&) const = default;
};

/// What `check --support` adds to a result: the spec, and the verdict as the customer saw it.
struct CheckRecord {
  struct Line {
    std::string id;
    /// "require" or "recommend".
    std::string table;
    std::string required;
    std::string measured;
    std::string verdict;
    std::string advice;
    bool operator==(const Line&) const = default;
  };

  /// The spec's name, and its TOML.
  std::string name;
  std::string spec;
  /// Those that --device named.
  std::vector<Place> devices;
  std::string verdict;
  std::vector<Line> lines;
  /// The JSON of a profile of the vendor's program; empty without one.
  std::string profile{};
  bool operator==(const CheckRecord&) const = default;
};

struct Result {
  std::string name;
  std::string started;
  bool complete = false;
  Tool tool;
  std::vector<Fact> facts;
  std::vector<BenchmarkRun> benchmarks;
  std::vector<Metric> metrics;
  std::vector<Curve> curves;
  std::vector<Unmeasured> unmeasured;
  std::vector<Finding> findings;
  /// Of its metrics, so that a hwlimits without their benchmarks can judge and draw them. Older results have none.
  std::vector<MetricSpec> descriptions{};
  std::optional<CheckRecord> check{};
  bool is_anonymized = false;

  const Metric* metric(std::string_view id, const Place& on = host) const;
  const Curve* curve(CurveId id, const Place& on = host) const;
  const Fact* fact(FactId id, const Place& on = host) const;
  std::optional<double> fact_number(FactId id, const Place& on = host) const;
  /// Empty when the fact is absent.
  std::string fact_text(FactId id, const Place& on = host) const;
  /// False when the fact is absent.
  bool fact_holds(FactId id, const Place& on = host) const { return fact_text(id, on) == "yes"; }
  /// The first of that id, at any place.
  const Finding* finding(std::string_view id) const;

  bool is_virtual() const { return fact_holds("machine.virtual"); }
  /// The devices that the facts describe. An OpenCL device may be a CPU.
  std::vector<Place> devices() const;
  /// The devices that are GPUs, and any that another tool's log gave figures for.
  std::vector<Place> gpus() const;

  /// Replaces any fact of the same id and place.
  void set(Fact fact);
  /// Takes over what one benchmark measured.
  void absorb(const Result& part);
  bool operator==(const Result&) const = default;
};

/// The record's id, with its place unless that is the host.
template <class Record>
std::string subject_of(const Record& record) {
  return record.on == host ? std::string(record.id) : fmt::format("{} on {}", record.id, record.on);
}

}  // namespace hwlimits
