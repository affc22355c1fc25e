// The writers of JUnit XML, CSV and Prometheus's text format. Whatever a result holds stays text in each.
#pragma once

#include <optional>
#include <ostream>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "judge/verdict.hpp"
#include "result/result.hpp"

namespace hwlimits {

struct JunitCase {
  std::string classname;
  std::string name;
  Verdict verdict;
  /// A case that did not pass shows one line, and the explanation under it.
  std::string message;
  std::string details{};
};

struct JunitSuite {
  std::string name;
  std::vector<JunitCase> cases{};
};

std::string as_junit(const std::string& name, const std::vector<JunitSuite>& suites);

using CsvRecord = std::vector<std::variant<std::string, std::optional<double>>>;

/// Records are written as they come, so that a large fleet needs no memory for them.
void write_csv(std::ostream& out, const CsvRecord& record);

/// These are the columns of a metric's record, after that of its machine.
inline constexpr const char* metric_columns = "id,on,value,low,high,unit,statistic,better,limit,benchmark";
CsvRecord metric_record(const std::string& machine, const Metric& metric);

enum class CsvContent { metrics, facts, curves };
void write_csv_header(std::ostream& out, CsvContent content);
void write_csv(std::ostream& out, const Result& result, CsvContent content);

/// One family of gauges. Its samples must follow each other, and no two may have the same labels. A family without
/// samples writes nothing.
class GaugeFamily {
 public:
  using Label = std::pair<std::string_view, std::string_view>;

  /// `name` is the whole name, such as "hwlimits_fleet_node_at_fault".
  GaugeFamily(std::ostream& out, std::string name, std::string help);
  /// A label's value may be any text.
  void add(std::initializer_list<Label> labels, double value);

 private:
  std::ostream& out_;
  std::string name_;
  std::string help_;
  bool has_begun_ = false;
  std::string line_;
};

}  // namespace hwlimits
