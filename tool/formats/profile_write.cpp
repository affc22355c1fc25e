#include <cmath>

#include "formats/profile_json.hpp"
#include "judge/profile/profile.hpp"
#include "judge/profile/scaling.hpp"
#include "result/json.hpp"
#include "result/result_json.hpp"
#include "support/text.hpp"

namespace hwlimits::profiling {
namespace {

/// Six digits are more than any of them is good for, and keep the file short.
Json rounded(double value) {
  if (value >= 1e6 && value < 1e18) return std::llround(value);
  // Decimal places would leave the times of a brief program one digit or two.
  return std::isfinite(value) ? Json::parse(fmt::format("{:.5e}", value)) : Json();
}

Json counts_json(const Counts& counts) {
  Json json = Json::object();
  for (const auto& [name, amount] : counts) json[name] = rounded(amount);
  return json;
}

Json shares_json(const Uses& uses) {
  Json json = Json::object();
  for (const auto& use : uses) {
    if (&use == fullest(uses, use.resource)) json[name_of(use.resource)] = rounded(*use.share);
  }
  return json;
}

Json use_json(const Use& use) {
  Json json{
      {"resource", name_of(use.resource)}, {"label", use.label}, {"value", rounded(use.value)}, {"unit", use.unit}};
  if (use.share) json["share"] = rounded(*use.share);
  if (use.is_upper_bound) json["upper_bound"] = true;
  return json;
}

Json thread_json(const Thread& thread) {
  return {{"process", thread.process},
          {"id", thread.id},
          {"name", thread.name},
          {"user_seconds", rounded(thread.user_seconds)},
          {"system_seconds", rounded(thread.system_seconds)},
          {"queued_seconds", rounded(thread.queued_seconds)}};
}

Json card_json(const Card& card) {
  Json json{
      {"address", card.address}, {"name", card.name}, {"traffic_is_upper_bound", card.traffic_is_upper_bound}};
  if (card.is_used) json["used"] = *card.is_used;
  return json;
}

Json rounded(std::optional<double> value) { return value ? rounded(*value) : Json(); }

Json interval_json(const Interval& interval) {
  // As one text, they take a fraction of the room of a list.
  std::vector<std::string> samples;
  for (const auto& [spot, count] : interval.samples) samples.push_back(fmt::format("{}:{:.0f}", spot, count));
  return {{"seconds", rounded(std::max(interval.seconds, 1e-6))},
          {"resident_bytes", rounded(interval.resident_bytes)},
          {"counts", counts_json(interval.counts)},
          {"cards", list_of(interval.cards, counts_json)},
          {"samples", join(samples, " ")}};
}

Json spot_json(const Spot& spot) {
  Json json{{"function", spot.function},
            {"file", spot.file},
            {"line", spot.line},
            {"activity", activity_names.at(static_cast<std::size_t>(spot.activity))}};
  for (const auto& [name, amount] : spot_amounts) {
    if (spot.*amount > 0) json[name] = rounded(spot.*amount);
  }
  if (spot.read_rate) json["read_rate"] = rounded(spot.read_rate);
  if (spot.flop_rate) json["flop_rate"] = rounded(spot.flop_rate);
  if (spot.precision_bits > 0)
    json.update({{"precision_bits", spot.precision_bits}, {"vector_bits", spot.vector_bits}});
  return json;
}

Json rank_json(const Rank& rank) {
  return {{"rank", rank.number},
          {"working_seconds", rounded(rank.working_seconds)},
          {"spinning_seconds", rounded(rank.spinning_seconds)}};
}

Json function_json(const HotFunction& function) {
  Json json{{"name", function.name},
            {"share", rounded(function.share)},
            {"bound", bound_name(function.bound)},
            {"file", function.file}};
  if (!function.line.empty()) json["line"] = function.line;
  if (function.ram_rate) json["ram_bytes_per_second"] = rounded(function.ram_rate);
  if (function.flop_rate > 0) json["flops_per_second"] = rounded(function.flop_rate);
  if (function.precision_bits > 0)
    json.update({{"precision_bits", function.precision_bits}, {"vector_bits", function.vector_bits}});
  return json;
}

/// The two totals that other programs rely on come with their sources.
void add_totals(const Gauge& gauge, Json& json) {
  json["counts"] = counts_json(gauge.total().counts);
  json["sources"] = Json::object();
  for (const auto& [name, source] :
       {std::pair{key::flops, gauge.flops_source()}, {key::ram_bytes, gauge.bytes_source()}}) {
    if (!source) continue;
    json["counts"][name] = rounded(gauge.total()[name]);
    json["sources"][name] = name_of(*source);
  }
}

Json run_json(const Result& machine, const Recording& run) {
  const Diagnosis diagnosis = diagnose(machine, run);
  return {{"thread_count", run.thread_count},
          {"partial", run.is_partial},
          {"cpu_quota", rounded(run.cpu_quota)},
          {"cpus", run.cpus},
          {"cores", run.cores},
          {"exit_status", run.exit_status},
          {"seconds", rounded(run.total().seconds)},
          {"bound", bound_name(diagnosis.bound)},
          {"shares", shares_json(diagnosis.uses)},
          {"peak_resident_bytes", rounded(run.peak_resident_bytes)},
          {"watching_seconds", rounded(run.watching_seconds)},
          {"counters_fault", run.counters_fault},
          {"counted_share", rounded(run.counted_share)},
          {"threads_seen", std::llround(run.threads_seen)},
          {"threads", list_of(run.threads, thread_json)},
          {"cards", list_of(run.cards, card_json)},
          {"repeats", list_of(run.repeats, [](double seconds) { return rounded(seconds); })},
          {"typed_flops", rounded(run.typed_flops)},
          {"typed_bytes", rounded(run.typed_bytes)},
          {"caches", {{"own", run.caches.own}, {"last", run.caches.last}, {"all_last", run.caches.all_last}}},
          {"sampling_fault", run.sampling_fault},
          {"spots", list_of(run.spots, spot_json)},
          {"ranks", list_of(run.ranks, rank_json)},
          {"timeline", list_of(run.timeline, interval_json)}};
}

Json scaling_json(const Scaling& scaling) {
  const auto point_json = [](const ScalingPoint& point) {
    Json json{{"threads", point.threads}, {"seconds", rounded(point.seconds)}, {"speedup", rounded(point.speedup)}};
    if (point.range)
      json.update({{"speedup_low", rounded(point.range->first)}, {"speedup_high", rounded(point.range->second)}});
    if (point.ram_speedup) json["ram_speedup"] = rounded(*point.ram_speedup);
    if (point.fault_speedup) json["fault_speedup"] = rounded(*point.fault_speedup);
    return json;
  };
  Json json{{"cause", scaling.cause},
            {"finding", scaling.answer.finding},
            {"remedy", scaling.answer.remedy},
            {"notes", scaling.notes},
            {"points", list_of(scaling.points, point_json)}};
  if (scaling.serial_share) json["serial_share"] = rounded(*scaling.serial_share);
  return json;
}

}  // namespace

std::string profile_as_json(const Profile& profile) {
  const Recording& run = profile.runs.back();
  const Diagnosis diagnosis = diagnose(profile.machine, run);
  Json json{{"format", profile_format},
            {"format_version", profile_format_version},
            {"command", profile.command},
            {"arguments_left_out", profile.arguments_left_out},
            {"started", profile.started},
            {"exit_status", run.exit_status},
            {"seconds", rounded(run.total().seconds)},
            {"bound", bound_name(diagnosis.bound)},
            {"bound_share", rounded(diagnosis.bound_share)},
            {"finding", diagnosis.answer.finding},
            {"remedy", diagnosis.answer.remedy},
            {"shares", shares_json(diagnosis.uses)},
            {"notes", diagnosis.notes},
            {"remarks", profile.remarks}};
  if (diagnosis.time_with_better_link) json["time_with_better_link"] = rounded(*diagnosis.time_with_better_link);
  if (const auto scaling = explain_scaling(profile)) json["scaling"] = scaling_json(*scaling);
  json["uses"] = list_of(diagnosis.uses, use_json);
  json["functions"] = list_of(diagnosis.functions, function_json);
  if (!run.ranks.empty()) json["ranks"] = list_of(run.ranks, rank_json);
  add_totals(Gauge(profile.machine, run), json);
  json["tool"] = {
      {"version", profile.tool.version}, {"commit", profile.tool.commit}, {"command", profile.tool.command}};
  json["machine"] = Json::parse(to_json(profile.machine));
  json["runs"] = list_of(profile.runs, [&](const Recording& one) { return run_json(profile.machine, one); });

  // A key a line, so that the answers stand at the top and the timeline takes one line.
  std::string text;
  for (const auto& [name, value] : json.items())
    text += fmt::format("{}\n \"{}\": {}", text.empty() ? "{" : ",", name, dump(value));
  return text + "\n}\n";
}

}  // namespace hwlimits::profiling
