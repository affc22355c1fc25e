#include "render/summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "judge/facts.hpp"
#include "render/table_formats.hpp"
#include "support/text.hpp"
#include "support/unicode.hpp"
#include "support/units.hpp"

namespace hwlimits {
namespace {

std::string figure_text(const Metric& metric) {
  const Figure& figure = metric.figure;
  std::string text =
      metric.id == "gpu.overlap" ? format_percent(figure.value) : format_quantity(figure.value, metric.unit);
  if (metric.conditions.contains("lower_bound")) text = "≥ " + text;
  if (figure.low && figure.statistic != "estimate") {
    text += figure.spread() < 0.0095 ? fmt::format(" ±{:.1f}%", std::max(0.1, 100 * figure.spread()))
                                     : " ±" + format_percent(figure.spread());
  }
  if (metric.limit) text += " [" + format_percent(figure.value / *metric.limit) + "]";
  if (const auto cycles = number_in(metric.conditions, "cycles"))
    text += fmt::format(", {:.{}f} cycles", *cycles, *cycles < 19.95 ? 1 : 0);
  if (const auto flop = number_in(metric.conditions, "flop_per_cycle"))
    text += fmt::format(", {:.1f}/cycle", *flop);
  return text;
}

/// Lays out the metrics of one place. Those that no grid takes follow by label, so a new benchmark needs no entry
/// here.
class Section {
 public:
  Section(const Result& result, std::string place, const Style& style)
      : result_(result), place_(std::move(place)), style_(style) {}

  std::string cell(const std::string& id) {
    taken_.insert(id);
    const Metric* metric = result_.metric(id, place_);
    return metric != nullptr ? figure_text(*metric) : "";
  }

  std::string fact(const std::string& id, const char* base_unit) const {
    const auto value = result_.fact_number(id, place_);
    return value ? format_quantity(*value, base_unit) : "";
  }

  /// Rows and columns without a figure are left out.
  void grid(Table table) {
    const auto blank = [](const std::string& text) { return text.empty(); };
    table.erase(std::remove_if(table.begin() + 1, table.end(),
                               [&](const auto& row) { return std::all_of(row.begin() + 1, row.end(), blank); }),
                table.end());
    if (table.size() == 1) return;
    for (std::size_t column = table.front().size() - 1; column > 0; --column) {
      if (!std::all_of(table.begin() + 1, table.end(), [&](const auto& row) { return row[column].empty(); }))
        continue;
      for (auto& row : table) row.erase(row.begin() + static_cast<std::ptrdiff_t>(column));
    }
    for (auto row = table.begin() + 1; row != table.end(); ++row) {
      row->front() = "  " + row->front();
      std::replace_if(row->begin(), row->end(), blank, "-");
    }
    text_ += render(table, style_, true);
  }

  std::string finish(const std::string& heading) {
    Table rest;
    for (const auto& metric : result_.metrics) {
      if (metric.on == place_ && !taken_.contains(metric.id))
        rest.push_back({"  " + (metric.label.empty() ? metric.id : metric.label), figure_text(metric)});
    }
    if (rest.empty()) return text_;
    Table paired(rest.begin(), rest.begin() + static_cast<std::ptrdiff_t>((rest.size() + 1) / 2));
    for (std::size_t i = paired.size(); i < rest.size(); ++i) append(paired[i - paired.size()], rest[i]);
    const auto lines = split(render(paired, style_), '\n');
    const bool fits = std::all_of(lines.begin(), lines.end(),
                                  [&](const auto& line) { return display_width(line) + 2 <= style_.width; });
    return text_ + (text_.empty() ? "" : style_.bold(heading) + "\n") + render(fits ? paired : rest, style_);
  }

 private:
  const Result& result_;
  std::string place_;
  const Style& style_;
  std::set<std::string> taken_;
  std::string text_;
};

std::string host_section(const Result& result, const std::string& place, const Style& style) {
  Section section(result, place, style);
  Table compute{{"Compute", "one core", "all cores"}};
  for (const auto& [label, id] : {std::pair{"FP64", "fp64"}, {"FP32", "fp32"}, {"BF16 matrix", "matrix.bf16"}}) {
    compute.push_back(
        {label, section.cell(std::string("cpu.core_flops.") + id), section.cell(std::string("cpu.flops.") + id)});
  }
  section.grid(compute);

  Table ladder{{"Memory", "size", "OS says", "latency", "read, one core", "read, all cores"}};
  for (const auto& [label, id] :
       {std::pair<const char*, std::string>{"L1", "l1"}, {"L2", "l2"}, {"L3", "l3"}, {"RAM", "ram"}}) {
    ladder.push_back({label, section.cell(id + ".size"), "", section.cell(id + ".latency"),
                      section.cell(id + ".core_bandwidth.read"), section.cell(id + ".bandwidth.read")});
    if (!join(ladder.back(), "").ends_with(label))
      ladder.back()[2] = section.fact(id + (id == "ram" ? ".size" : ".reported_size"), unit::bytes);
  }
  section.grid(ladder);

  Table ram{{"RAM", "write", "copy", "triad"}};
  for (const auto& [label, id] :
       {std::pair<const char*, std::string>{"one core", "ram.core_bandwidth."}, {"all cores", "ram.bandwidth."}}) {
    ram.push_back({label, section.cell(id + "write"), section.cell(id + "copy"), section.cell(id + "triad")});
  }
  section.grid(ram);
  return section.finish("More");
}

std::string device_section(const Result& result, const std::string& place, const Style& style) {
  Section section(result, place, style);
  std::vector<std::string> about{place, result.fact_text("gpu.name", place),
                                 section.fact("gpu.memory", unit::bytes)};
  if (result.fact_text("gpu.kind", place) == "cpu") about[0] += " (a CPU, not a GPU)";
  if (const auto driver = result.fact_text("gpu.driver", place); !driver.empty())
    about.push_back("driver " + driver);
  if (const auto width = result.fact_text("pcie.width", place); !width.empty()) {
    about.push_back(fmt::format("PCIe Gen{} x{}", result.fact_text("pcie.generation", place), width));
  }

  Table copies{{"Copies", "pinned", "pageable", "1 byte", "half rate at"}};
  for (const auto& [label, id] :
       {std::pair<const char*, std::string>{"to device", "gpu.h2d."}, {"to host", "gpu.d2h."}}) {
    copies.push_back({label, section.cell(id + "pinned"), section.cell(id + "pageable"),
                      section.cell(id + "latency"), section.cell(id + "half_size")});
  }
  section.grid(copies);
  section.grid({{"Device", "read", "write", "copy", "triad"},
                {"memory", section.cell("gpu.bandwidth.read"), section.cell("gpu.bandwidth.write"),
                 section.cell("gpu.bandwidth.copy"), section.cell("gpu.bandwidth.triad")}});
  section.grid(
      {{"Peak", "FP64", "FP32", "FP16"},
       {"vector", section.cell("gpu.flops.fp64"), section.cell("gpu.flops.fp32"), section.cell("gpu.flops.fp16")},
       {"matrix", "", "", section.cell("gpu.flops.matrix.fp16")}});
  section.grid(
      {{"Latency", "L1", "L2", "device memory"},
       {"load", section.cell("gpu.latency.l1"), section.cell("gpu.latency.l2"), section.cell("gpu.latency.dram")}});
  const std::string probe = section.cell("gpu.warp.probe");
  const std::string timing = section.cell("gpu.warp.timing");
  const bool warp_ran = std::any_of(result.benchmarks.begin(), result.benchmarks.end(),
                                    [&](const auto& run) { return run.id == "gpu-warp" && run.on == place; });
  section.grid({{"Warp", "size", "lane probe", "timing", "driver says"},
                {"threads", section.cell("gpu.warp.size"), probe, timing,
                 warp_ran ? section.fact("gpu.warp.reported", unit::number) : ""}});
  return "\n" + style.bold(printable(join(about, " · "))) + "\n" + section.finish("More");
}

/// A matrix is too large for the screen, so each shows its range.
std::string pair_ranges(const Result& result, const Style& style) {
  std::map<std::string, std::vector<const Metric*>> matrices;
  for (const auto& metric : result.metrics) {
    if (metric.on.find('>') != std::string::npos) matrices[metric.id].push_back(&metric);
  }
  Table table{{"Pairs", "least", "most"}};
  for (const auto& [id, cells] : matrices) {
    if (cells.size() < 2) continue;
    const auto [least, most] = std::minmax_element(
        cells.begin(), cells.end(), [](auto* a, auto* b) { return a->figure.value < b->figure.value; });
    const auto text = [](const Metric* cell) {
      return fmt::format("{} ({})", format_quantity(cell->figure.value, cell->unit), cell->on);
    };
    table.push_back({"  " + (cells.front()->label.empty() ? id : cells.front()->label), text(*least), text(*most)});
  }
  return table.size() > 1 ? render(table, style, true) : "";
}

std::string title(const Result& result, const Style& style) {
  std::vector<std::string> parts{result.name, result.fact_text("cpu.model")};
  if (const auto cores = result.fact_number("cpu.cores"))
    parts.push_back(counted(static_cast<std::size_t>(*cores), "core"));
  if (const auto ram = result.fact_number("ram.size")) parts.push_back(format_quantity(*ram, unit::bytes));
  if (result.fact_text("machine.virtual") == "yes") parts.emplace_back("virtual");
  std::erase(parts, "");
  return style.bold(printable(join(parts, " · "))) + "\n" +
         (result.complete ? "" : style.alert("Incomplete: the run was stopped before its end.") + "\n");
}

std::string findings_text(const Result& result, const Style& style) {
  std::string text = result.findings.empty() ? "" : "\n" + style.bold("Findings") + "\n";
  for (const auto& finding : result.findings) {
    const std::string message = finding.on == host ? finding.message : finding.on + ": " + finding.message;
    text += finding.severity == "info" ? wrap("  - ", message, style) : style.alert(wrap("  ! ", message, style));
  }
  return text;
}

std::string gaps_text(const Result& result, const Style& style) {
  Reasons failed;
  Reasons skipped;
  for (const auto& run : result.benchmarks) {
    if (run.status != Status::ok)
      (run.status == Status::failed ? failed : skipped).add(subject_of(run), run.reason);
  }
  for (const auto& gap : result.unmeasured) skipped.add(subject_of(gap), gap.reason);
  return failed.render("Failed", style) + skipped.render("Not measured", style);
}

}  // namespace

std::string summary_of(const Result& result, const Style& style) {
  std::string text = title(result, style);
  if (std::any_of(result.metrics.begin(), result.metrics.end(),
                  [](const Metric& metric) { return metric.figure.low || metric.limit; }))
    text += "± spans the 95% interval; [n%] is the share of the theoretical limit.\n";
  if (const auto figures = host_section(result, host, style); !figures.empty()) text += "\n" + figures;
  const auto devices = result.devices();
  std::set<std::string> others;
  for (const auto& metric : result.metrics) {
    const bool is_device = contains(devices, metric.on);
    if (metric.on != host && !is_device && metric.on.find('>') == std::string::npos) others.insert(metric.on);
  }
  for (const auto& place : others)
    text += "\n" + style.bold(printable(place)) + "\n" + host_section(result, place, style);
  for (const auto& place : devices) text += device_section(result, place, style);
  return text + pair_ranges(result, style) + findings_text(result, style) + gaps_text(result, style);
}

std::string metrics_as_csv(const Result& result) {
  std::string text = "name,id,on,value,low,high,unit,statistic,better,limit,benchmark\n";
  for (const auto& metric : result.metrics) {
    const Figure& figure = metric.figure;
    text +=
        join({csv_text(result.name), csv_text(metric.id), csv_text(metric.on), csv_number(figure.value),
              csv_number(figure.low), csv_number(figure.high), csv_text(metric.unit), csv_text(figure.statistic),
              name_of(metric.better), csv_number(metric.limit), csv_text(metric.benchmark)},
             ",") +
        "\n";
  }
  return text;
}

}  // namespace hwlimits
