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
  static const std::map<Resource, std::string> labels{{Resource::cpu, "Busy CPUs"},
                                                      {Resource::waiting, "Waiting"},
                                                      {Resource::page_faults, "Page faults"},
                                                      {Resource::compute, "Arithmetic"},
                                                      {Resource::ram_bandwidth, "RAM"},
                                                      {Resource::disk, "Disk"},
                                                      {Resource::pcie, "PCIe"},
                                                      {Resource::gpu, "GPU"},
                                                      {Resource::gpu_memory, "GPU memory"},
                                                      {Resource::ram_latency, "Waits for RAM"},
                                                      {Resource::contention, "Atomics, locks"},
                                                      {Resource::spinning, "Spinning"},
                                                      {Resource::system_calls, "System calls"}};
  std::vector<Uses> intervals;
  for (const auto& interval : gauge.timeline()) intervals.push_back(gauge.uses(interval));
  Attachment chart{"Shares over time",
                   "Each grey band runs from 0 to 100% of its limit.",
                   {{"kind", "shares"},
                    {"x", axis_data("Time", unit::seconds, AxisScale::linear)},
                    {"rows", Json::array()},
                    {"seconds", list_of(run.timeline, [](const Interval& one) { return one.seconds; })}}};
  // The core can be the bound with little arithmetic, or none.
  const bool has_core_row = gauge.code().any();
  const auto core_share = [&](const Interval& one) {
    return one.cpu_seconds() > 0 ? gauge.times(one)[Resource::compute] / one.cpu_seconds() : 0;
  };
  if (has_core_row) {
    chart.drawing["rows"].push_back({{"label", "Core's own work"},
                                     {"is_bound", diagnosis.bound == Resource::compute},
                                     {"shares", list_of(gauge.timeline(), core_share)}});
  }
  for (const auto& use : diagnosis.uses) {
    if (&use != fullest(diagnosis.uses, use.resource) || use.is_trifle()) continue;
    const auto share_in = [&](const Uses& uses) {
      const Use* then = fullest(uses, use.resource);
      return then != nullptr ? Json(*then->share) : Json();
    };
    chart.drawing["rows"].push_back(
        {{"label", labels.at(use.resource) + (use.is_upper_bound ? ", at most" : "")},
         {"is_bound", use.resource == diagnosis.bound && !(has_core_row && use.resource == Resource::compute)},
         {"shares", list_of(intervals, share_in)}});
  }
  if (std::ranges::any_of(chart.drawing["rows"], [](const Json& row) { return row["is_bound"] == true; }))
    chart.caption += " The orange one is the bound.";
  return chart;
}

/// A loop that works in registers has no intensity, and is drawn at this one.
constexpr double highest_intensity = 100;

/// In the caches, a function's bytes are all its loads and stores.
Json functions_data(const std::vector<HotFunction>& functions) {
  Json points = Json::array();
  for (std::size_t place = 0; place < std::min(functions.size(), most_functions_on_a_page); ++place) {
    const HotFunction& function = functions[place];
    if (!function.flop_rate) continue;
    const double bytes = function.ram_rate.value_or(function.access_rate);
    points.push_back({{"number", place + 1},
                      {"intensity", std::min(*function.flop_rate / bytes, highest_intensity)},
                      {"rate", *function.flop_rate},
                      {"seconds", function.share},
                      {"is_above", false},
                      {"is_cached", !function.ram_rate}});
  }
  return points;
}

/// Gives nothing without a point, or without the roofs.
Attachments program_roofline(const Gauge& gauge, const Diagnosis& diagnosis) {
  const auto point_of = [&](const Interval& stretch) {
    const double bytes = stretch[key::ram_bytes];
    return bytes > 0 && stretch[key::flops] > 0 ? Json{stretch[key::flops] / bytes, stretch.rate(key::flops)}
                                                : Json();
  };
  Json drawing{{"kind", "rooflines"},
               {"unit", unit_data(unit::flops)},
               {"kernels", functions_data(diagnosis.functions)},
               {"intervals", list_of(gauge.timeline(), point_of)}};
  if (const Json whole = point_of(gauge.total()); !whole.is_null()) drawing["run"] = whole;
  const auto add_line = [&](int colour, int dash, const char* name, std::optional<double> rate,
                            std::optional<double> peak) {
    if (!peak || !rate) return;
    drawing["lines"].push_back({{"colour", colour},
                                {"dash", dash},
                                {"label", name},
                                {"suffix", fmt::format(": {}, {}", format_quantity(*rate, unit::bandwidth),
                                                       format_quantity(*peak, unit::flops))},
                                {"peak", {*peak, *peak, *peak}},
                                {"slope", {*rate, *rate, *rate}}});
  };
  const Limits& limits = gauge.limits();
  const bool lacks_writes = gauge.bytes_source() == Source::cache_misses;
  const auto ram = [&](double cores) { return lacks_writes ? limits.ram_reads(cores) : limits.ram_traffic(cores); };
  const auto core_peak = limits.flops(gauge.precision(), 1);
  const auto any_function = [&](const auto& holds) {
    return std::ranges::any_of(diagnosis.functions,
                               [&](const HotFunction& one) { return one.flop_rate && holds(one); });
  };
  add_line(6, 0, "All cores, RAM", ram(HUGE_VAL), limits.flops(gauge.precision(), HUGE_VAL));
  add_line(11, 1, "One core, RAM", ram(1), core_peak);
  if (any_function([](const HotFunction& one) { return !one.ram_rate; })) {
    add_line(2, 2, "One core, L1", limits.figure("l1.core_bandwidth.read"), core_peak);
    add_line(3, 2, "One core, L2", limits.figure("l2.core_bandwidth.read"), core_peak);
  }
  if (any_function([](const HotFunction& one) { return one.vector_bits == 0; }))
    add_line(4, 3, "One core, scalar", ram(1), limits.roof(64, 0, 1));
  if ((!drawing.contains("run") && drawing["kernels"].empty()) || !drawing.contains("lines")) return {};

  std::string caption = fmt::format("The roofs are those of {}.", replaced(gauge.precision(), "fp", "FP"));
  if (lacks_writes)
    caption += " The run's bytes are estimated from cache misses, so its true points lie further left.";
  if (!drawing["kernels"].empty())
    caption +=
        " The numbered functions are estimates for one core. In the caches their bytes are all loads and stores, "
        "and one "
        "that works in registers stands at 100.";
  return {{"Roofline", caption, drawing}};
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
           "Memory that processes share counts once.",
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
  const Diagnosis diagnosis = diagnose(profile.machine, run);
  charts.push_back(shares_chart(run, gauge, diagnosis));
  append(charts, program_roofline(gauge, diagnosis));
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
