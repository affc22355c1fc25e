// Google Benchmark's JSON, from any program or from one of our own binaries.
#include "analysis/ceilings.hpp"
#include "importers/json_log.hpp"

namespace hwlimits {
namespace {

/// Counters carry no unit, so only these curves, which all run over sizes, can be rebuilt.
const char* unit_of_curve(const std::string& id) {
  if (id.starts_with("memory.latency") || id.starts_with("mpi.latency") || id == "gpu.latency" ||
      id == "mpi.allreduce")
    return unit::seconds;
  const bool is_rate = id == "memory.bandwidth" || id == "mpi.bandwidth" || id == "mpi.duplex" ||
                       id.starts_with("gpu.h2d.") || id.starts_with("gpu.d2h.");
  return is_rate ? unit::bandwidth : nullptr;
}

const char* statistic_of(const MetricSpec& spec) {
  if (spec.better == Better::neither) return "exact";
  if (spec.id.ends_with("p99")) return "p99";
  return spec.unit == unit::bytes || spec.id.starts_with("mpi.fit.") ? "estimate" : "median";
}

void read_own_case(const Json& entry, const std::string& benchmark, const Place& place, LogContents& contents) {
  const auto id_and_place = [&](const std::string& name) {
    const auto at = name.find('@');
    return at == std::string::npos ? std::pair(name, place)
                                   : std::pair(name.substr(0, at), Place(name.substr(at + 1)));
  };
  std::map<std::string, std::map<double, double>> curves;
  for (const auto& item : entry.items()) {
    const std::string& key = item.key();
    if (!item.value().is_number()) continue;
    if (const auto slash = key.rfind('/'); slash != std::string::npos) {
      if (const auto x = number_of(key.substr(slash + 1))) curves[key.substr(0, slash)][*x] = item.value();
      continue;
    }
    const auto [id, on] = id_and_place(key);
    const Term* term = contents.vocabulary.find(id);
    if (term == nullptr || !term->is_metric()) continue;
    Reading& reading = contents.add("Google Benchmark", id, term->spec.unit.c_str(), number_at(entry, key.c_str()),
                                    statistic_of(term->spec), on);
    reading.same_as = id;
    reading.metric.better = term->spec.better;
    reading.metric.benchmark = benchmark;
    if (entry.contains(key + ":short_working_set")) reading.metric.conditions["short_working_set"] = true;
    if (const std::string typical = key + ":typical"; entry.contains(typical)) {
      reading.metric.figure.statistic = ceiling_statistic;
      reading.metric.figure.typical = number_at(entry, typical.c_str());
    }
  }
  for (const auto& [name, points] : curves) {
    const auto [id, on] = id_and_place(name);
    if (unit_of_curve(id) == nullptr) continue;
    Curve curve = size_curve(unit_of_curve(id), {points.begin(), points.end()});
    std::tie(curve.id, curve.on, curve.benchmark) = std::tuple(CurveId::stored(id), on, benchmark);
    curve.conditions["imported_from"] = "Google Benchmark";
    contents.curves.push_back(std::move(curve));
  }
}

/// Early versions show an aggregate only by the end of its name.
std::pair<std::string, std::string> case_and_aggregate(const Json& entry) {
  const std::string name = entry.at("name");
  if (entry.value("run_type", "") == "iteration") return {name, ""};
  if (entry.contains("aggregate_name")) return {entry.value("run_name", name), entry.at("aggregate_name")};
  for (const std::string aggregate : {"mean", "median", "stddev", "BigO", "RMS"}) {
    if (name.ends_with("_" + aggregate)) return {name.substr(0, name.rfind('_')), aggregate};
  }
  return {name, entry.value("run_type", "")};
}

void read_foreign_case(const Json& entry, const std::string& name, LogContents& contents) {
  const double tick = parse_quantity("1" + entry.value("time_unit", "ns"), unit::seconds);
  Reading& reading =
      contents.add("Google Benchmark", slug(name), unit::seconds, number_at(entry, "real_time") * tick, "mean");
  // Two cases may differ only in characters that an id cannot hold.
  reading.metric.conditions["case"] = name;
}

void note_own_device(const Json& context, const Place& place, LogContents& contents) {
  if (!context.contains("hwlimits_device_kind") || place == host) return;
  contents.facts.push_back({"gpu.kind", place, context.at("hwlimits_device_kind").get<std::string>()});
}

}  // namespace

void read_google_benchmark(const JsonDocument& document, LogContents& contents) {
  const Json& context = document.root.at("context");
  const std::string own = context.value("hwlimits_benchmark", "");
  if (!own.empty())
    contents.benchmarks.push_back(
        {.id = own,
         .on = host,
         .method_version = static_cast<int>(std::clamp<std::int64_t>(
             leading_integer(context.value("hwlimits_method_version", "1")).value_or(1), 1, 1000))});
  std::set<std::string> with_own_entries;
  for (const auto& entry : document.root.at("benchmarks")) {
    const std::string message = entry.value("error_message", "it failed");
    const bool has_failed = entry.value("error_occurred", false);
    if (has_failed && !own.empty() && !message.starts_with("skipped"))
      throw BadInput("{} failed ({}), so its figures are void", own, message);
    document.read_part("case", contents, [&] {
      const auto [name, aggregate] = case_and_aggregate(entry);
      if (aggregate.empty()) with_own_entries.insert(name);
      // With --benchmark_report_aggregates_only, the mean stands for the repetitions.
      const bool is_wanted = aggregate.empty() || (aggregate == "mean" && !with_own_entries.contains(name));
      if (!is_wanted || entry.value("skipped", false)) return;
      if (has_failed) {
        contents.unmeasured.push_back({"google_benchmark." + slug(name), host, "google_benchmark", message});
      } else if (own.empty()) {
        read_foreign_case(entry, name, contents);
      } else {
        Place place(entry.value("label", host.text()));
        if (place.is_gpu()) place = contents.add_card(place, context.value("hwlimits_device", ""));
        read_own_case(entry, own, place, contents);
        note_own_device(context, place, contents);
      }
    });
  }
}

}  // namespace hwlimits
