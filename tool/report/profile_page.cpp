// A program's page: its speed-up, its shares over time, its place on the roofline, and its memory.
#include "judge/profile/diagnosis.hpp"
#include "judge/profile/scaling.hpp"
#include "render/figure_text.hpp"
#include "report/pages.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

using namespace profiling;

Json trace_data(std::size_t colour, std::size_t dash, const char* label,
                const std::vector<std::pair<double, double>>& points) {
  const auto point_data = [](const auto& point) {
    return Json{point.first, point.second, point.second, point.second, false};
  };
  return {{"colour", colour}, {"dash", dash}, {"label", label}, {"points", list_of(points, point_data)}};
}

Attachments speedup_chart(const Scaling& scaling) {
  if (scaling.points.size() < 2) return {};
  Json traces;
  const auto add = [&](std::size_t colour, std::size_t dash, const char* label, auto gain_of) {
    std::vector<std::pair<double, double>> points;
    for (const auto& point : scaling.points) {
      if (const std::optional<double> gain = std::invoke(gain_of, point)) points.emplace_back(point.threads, *gain);
    }
    if (!points.empty()) traces.push_back(trace_data(colour, dash, label, points));
  };
  add(11, 3, "Ideal",
      [&](const ScalingPoint& point) { return 1.0 * point.threads / scaling.points.front().threads; });
  add(2, 1, "RAM bandwidth", &ScalingPoint::ram_speedup);
  add(3, 2, "Page faults", &ScalingPoint::fault_speedup);
  add(1, 0, "The program", &ScalingPoint::speedup);
  return {{"Speed-up",
           "The dashed lines are what this machine itself gains from more threads.",
           {{"kind", "curves"},
            {"x", axis_data("Threads", unit::number, AxisScale::binary)},
            {"y", axis_data("Speed-up", unit::number, AxisScale::binary)},
            {"traces", traces}}}};
}

/// It has a row for each resource that has a share, with null for an interval that has none.
Attachment shares_chart(const Recording& run, const Gauge& gauge, const Diagnosis& diagnosis) {
  static const std::map<Resource, std::string> labels{
      {Resource::cpu, "Busy CPUs"},      {Resource::waiting, "Waiting"},   {Resource::page_faults, "Page faults"},
      {Resource::compute, "Arithmetic"}, {Resource::ram_bandwidth, "RAM"}, {Resource::disk, "Disk"},
      {Resource::pcie, "PCIe"},          {Resource::gpu, "GPU"},           {Resource::gpu_memory, "GPU memory"}};
  std::vector<Uses> intervals;
  for (const auto& interval : run.timeline) intervals.push_back(gauge.uses(interval));
  Attachment chart{"Shares over time",
                   "Each grey band runs from 0 to 100% of its limit.",
                   {{"kind", "shares"},
                    {"x", axis_data("Time", unit::seconds, AxisScale::linear)},
                    {"rows", Json::array()},
                    {"seconds", list_of(run.timeline, [](const Interval& one) { return one.seconds; })}}};
  for (const auto& use : diagnosis.uses) {
    if (&use != fullest(diagnosis.uses, use.resource)) continue;
    const auto share_in = [&](const Uses& uses) {
      const Use* then = fullest(uses, use.resource);
      return then != nullptr ? Json(*then->share) : Json();
    };
    chart.drawing["rows"].push_back({{"label", labels.at(use.resource) + (use.is_upper_bound ? ", at most" : "")},
                                     {"is_bound", use.resource == diagnosis.bound},
                                     {"shares", list_of(intervals, share_in)}});
    if (use.resource == diagnosis.bound) chart.caption += " The orange one is the bound.";
  }
  return chart;
}

/// Gives nothing without counts of both FLOP and bytes, or without the roofs.
Attachments program_roofline(const Recording& run, const Gauge& gauge) {
  const auto point_of = [&](const Interval& stretch) {
    const double bytes = gauge.ram_bytes(stretch).value_or(0);
    return bytes > 0 && stretch[key::flops] > 0 ? Json{stretch[key::flops] / bytes, stretch.rate(key::flops)}
                                                : Json();
  };
  Json drawing{{"kind", "rooflines"},
               {"unit", unit_data(unit::flops)},
               {"kernels", Json::array()},
               {"run", point_of(gauge.total())},
               {"intervals", list_of(run.timeline, point_of)}};
  for (const auto& [name, cores] : {std::pair{"All cores", HUGE_VAL}, {"One core", 1.0}}) {
    const auto peak = gauge.limits().flops(gauge.precision(), cores);
    const auto rate =
        gauge.uses_memory_controllers() ? gauge.limits().ram_traffic(cores) : gauge.limits().ram_reads(cores);
    if (!peak || !rate) continue;
    drawing["lines"].push_back({{"colour", cores > 1 ? 6 : 11},
                                {"dash", cores > 1 ? 0 : 1},
                                {"label", name},
                                {"suffix", fmt::format(": {}, {}", format_quantity(*rate, unit::bandwidth),
                                                       format_quantity(*peak, unit::flops))},
                                {"peak", {*peak, *peak, *peak}},
                                {"slope", {*rate, *rate, *rate}}});
  }
  if (drawing["run"].is_null() || !drawing.contains("lines")) return {};
  const char* doubt = " The bytes are estimated from cache misses, so the true points lie further left.";
  return {{"Roofline",
           fmt::format("The roofs are those of RAM and of {}.{}", replaced(gauge.precision(), "fp", "FP"),
                       gauge.uses_memory_controllers() ? "" : doubt),
           drawing}};
}

Attachments memory_chart(const Recording& run) {
  std::vector<std::pair<double, double>> points;
  double elapsed = 0;
  for (const auto& interval : run.timeline) {
    elapsed += interval.seconds;
    // A program that has ended holds nothing, which says nothing of its last moments.
    if (interval.resident_bytes > 0) points.emplace_back(elapsed, interval.resident_bytes);
  }
  if (points.empty()) return {};
  return {{"Memory over time",
           "Memory that processes share counts once for each of them.",
           {{"kind", "curves"},
            {"x", axis_data("Time", unit::seconds, AxisScale::linear)},
            {"y", axis_data("Resident memory", unit::bytes, AxisScale::linear)},
            {"traces", Json::array({trace_data(0, 0, "", points)})}}}};
}

}  // namespace

Page profile_page(const Profile& profile) {
  const Recording& run = profile.runs.back();
  const Gauge gauge(profile.machine, run);
  const auto scaling = explain_scaling(profile);
  Attachments charts = scaling ? speedup_chart(*scaling) : Attachments{};
  charts.push_back(shares_chart(run, gauge, diagnose(profile.machine, run)));
  append(charts, program_roofline(run, gauge));
  append(charts, memory_chart(run));

  Document document = profile_document(profile, true);
  const std::string heading = std::exchange(document.title, "Profile of " + profile.command.front());
  document.about = {heading,
                    dotted({profile.machine.name, hardware_text(profile.machine), profile.started.substr(0, 10)})};
  document.blocks.insert(document.blocks.begin() + (scaling ? 2 : 1), charts);
  document.add({"Repeat it"}, Paragraph{shell_line(profile.tool.command)});
  if (profile.arguments_left_out > 0)
    document.say(fmt::format("Add the program's {}, which the profile does not record.",
                             counted(profile.arguments_left_out, "argument")));
  return {document, heading};
}

}  // namespace hwlimits
