#include "render/exports.hpp"

#include <fmt/format.h>

#include <set>
#include <utility>

#include "judge/facts.hpp"
#include "render/outputs.hpp"
#include "result/start_time.hpp"
#include "support/text.hpp"
#include "support/unicode.hpp"

namespace hwlimits {
namespace {

using ExportedResults = std::vector<const Result*>;

std::string label_value(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (letter == '\\' || letter == '"' || letter == '\n') escaped += '\\';
    escaped += letter == '\n' ? 'n' : letter;
  }
  // Names that differ only in a control character must stay apart, or Prometheus refuses the whole file.
  return with_controls_replaced(valid_utf8(escaped), [](char32_t code) {
    return fmt::format("<U+{:04X}>", static_cast<std::uint32_t>(code));
  });
}

/// Empty for a unit that has no customary ending.
std::optional<std::string> family_ending(const std::string& base_unit) {
  static const std::map<std::string, std::string> endings{{unit::seconds, "_seconds"},
                                                          {unit::bytes, "_bytes"},
                                                          {unit::bandwidth, "_bytes_per_second"},
                                                          {unit::flops, "_flop_per_second"},
                                                          {unit::hertz, "_hertz"},
                                                          {unit::rate, "_per_second"},
                                                          {unit::number, ""},
                                                          {"W", "_watts"},
                                                          {"°C", "_celsius"}};
  return endings.contains(base_unit) ? std::optional(endings.at(base_unit)) : std::nullopt;
}

/// Empty for a figure that keeps its name from another tool's log. That is a user's text, which belongs in a label.
std::optional<std::string> family_name(const Metric& metric) {
  const bool is_plain = metric.id.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.") == std::string::npos;
  const auto ending = family_ending(metric.unit);
  if (!is_plain || keeps_tools_name(metric) || !ending) return {};
  return "hwlimits_" + replaced(metric.id, ".", "_") + *ending;
}

void write_metric_families(std::ostream& out, const ExportedResults& results, const MoreMetrics& more) {
  using Samples = std::vector<std::pair<const Result*, const Metric*>>;
  std::map<std::pair<std::string_view, std::string_view>, Samples> by_id_and_unit;
  for (const Result* result : results) {
    for (const auto& metric : result->metrics)
      by_id_and_unit[{metric.id, metric.unit}].emplace_back(result, &metric);
    if (!more.contains(result)) continue;
    for (const Metric* metric : more.at(result))
      by_id_and_unit[{metric->id, metric->unit}].emplace_back(result, metric);
  }
  std::set<std::string> names;
  Samples others;
  for (const auto& [key, samples] : by_id_and_unit) {
    const Metric& first = *samples.front().second;
    const auto name = family_name(first);
    if (!name || !names.insert(*name).second) {
      append(others, samples);
      continue;
    }
    GaugeFamily family(out, *name, first.label.empty() ? first.id : fmt::format("{} ({})", first.label, first.id));
    for (const auto& [result, metric] : samples)
      family.add({{"node", result->name}, {"on", metric->on.text()}}, metric->figure.value);
  }
  GaugeFamily family(out, "hwlimits_other_figure", "A figure under another tool's name, in the base unit given");
  for (const auto& [result, metric] : others) {
    family.add({{"node", result->name}, {"on", metric->on.text()}, {"id", metric->id}, {"unit", metric->unit}},
               metric->figure.value);
  }
}

void write_hardware_families(std::ostream& out, const ExportedResults& results) {
  GaugeFamily machines(out, "hwlimits_machine_info", "The machine's CPU and system; always 1");
  for (const Result* result : results) {
    machines.add({{"node", result->name},
                  {"cpu", result->fact_text("cpu.model")},
                  {"os", result->fact_text("os.name")},
                  {"kernel", result->fact_text("os.kernel")}},
                 1);
  }
  GaugeFamily cards(out, "hwlimits_gpu_info", "Each GPU that was found; always 1");
  for (const Result* result : results) {
    for (const auto& place : result->devices()) {
      cards.add({{"node", result->name},
                 {"on", place.text()},
                 {"model", result->fact_text("gpu.name", place)},
                 {"kind", result->fact_text("gpu.kind", place)},
                 {"pci_address", result->fact_text("gpu.pci_address", place)},
                 {"driver", result->fact_text("gpu.driver", place)}},
                1);
    }
  }
  struct CountedFact {
    FactId id;
    const char* family;
    const char* help;
  };
  for (const auto& [id, name, help] : {CountedFact{"cpu.cores", "hwlimits_cpu_cores", "Physical cores allowed"},
                                       {"ram.size", "hwlimits_ram_size_bytes", "Installed RAM"},
                                       {"gpu.count", "hwlimits_gpus", "Usable GPUs"}}) {
    GaugeFamily family(out, name, help);
    for (const Result* result : results) {
      if (const auto number = result->fact_number(id)) family.add({{"node", result->name}}, *number);
    }
  }
}

void write_run_families(std::ostream& out, const ExportedResults& results) {
  // The collector refuses samples with times of their own.
  GaugeFamily started(out, "hwlimits_run_start_time_seconds", "When the run began, as Unix time");
  for (const Result* result : results) {
    if (const auto time = unix_time_of(result->started)) started.add({{"node", result->name}}, *time);
  }
  GaugeFamily complete(out, "hwlimits_run_complete", "1 if the run reached its end");
  for (const Result* result : results) complete.add({{"node", result->name}}, result->complete ? 1 : 0);

  GaugeFamily failed(out, "hwlimits_run_failed_benchmarks", "Benchmarks that crashed, hung or gave a wrong output");
  const auto has_failed = [](const BenchmarkRun& run) { return run.status == Status::failed; };
  for (const Result* result : results) {
    const auto count = std::count_if(result->benchmarks.begin(), result->benchmarks.end(), has_failed);
    failed.add({{"node", result->name}}, static_cast<double>(count));
  }
  GaugeFamily warnings(out, "hwlimits_run_warnings", "Findings that are warnings, by their id");
  for (const Result* result : results) {
    std::map<std::pair<std::string, std::string>, int> counts;
    for (const auto& finding : result->findings) {
      if (finding.is_warning()) ++counts[{finding.on.text(), finding.id}];
    }
    for (const auto& [key, count] : counts)
      warnings.add({{"node", result->name}, {"on", key.first}, {"id", key.second}}, count);
  }
}

void write_health_families(std::ostream& out, const std::vector<const ExaminedMachine*>& machines) {
  GaugeFamily statuses(out, "hwlimits_health_status",
                       "The exit status of health: 0 no fault, 1 a fault, 3 no verdict");
  for (const auto* machine : machines)
    statuses.add({{"node", machine->result.name}}, exit_status_of(machine->health.verdict));
  GaugeFamily faults(out, "hwlimits_health_fault", "Each check that failed, with its reason; always 1");
  for (const auto* machine : machines) {
    std::set<std::pair<Place, std::string>> written;
    for (const auto& check : machine->health.checks) {
      if (check.verdict != Verdict::fail || !written.emplace(check.on, check.id).second) continue;
      faults.add(
          {{"node", machine->result.name}, {"on", check.on.text()}, {"id", check.id}, {"reason", check.message()}},
          1);
    }
  }
}

}  // namespace

GaugeFamily::GaugeFamily(std::ostream& out, std::string name, std::string help)
    : out_(out), name_(std::move(name)), help_(std::move(help)) {}

void GaugeFamily::add(std::initializer_list<Label> labels, double value) {
  if (!std::exchange(has_begun_, true)) {
    const std::string help = replaced(printable(valid_utf8(help_)), "\\", "\\\\");
    out_ << fmt::format("# HELP {0} {1}\n# TYPE {0} gauge\n", name_, help);
  }
  line_ = name_;
  const char* lead = "{";
  for (const auto& [key, text] : labels)
    line_.append(std::exchange(lead, ",")).append(key).append("=\"").append(label_value(text)).append("\"");
  out_ << fmt::format("{}{} {}\n", line_, labels.size() > 0 ? "}" : "", value);
}

void write_prometheus(std::ostream& out, const std::vector<ExaminedMachine>& machines, const MoreMetrics& more) {
  // One repeated sample makes the collector drop the file.
  std::set<std::string> nodes;
  ExportedResults distinct;
  std::vector<const ExaminedMachine*> examined;
  for (const auto& machine : machines) {
    if (!nodes.insert(label_value(machine.result.name)).second) continue;
    distinct.push_back(&machine.result);
    examined.push_back(&machine);
  }
  write_metric_families(out, distinct, more);
  write_hardware_families(out, distinct);
  write_run_families(out, distinct);
  write_health_families(out, examined);
}

}  // namespace hwlimits
