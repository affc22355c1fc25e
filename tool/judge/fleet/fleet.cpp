#include "judge/fleet/fleet.hpp"

#include <tuple>

#include "result/start_time.hpp"
#include "support/hostlist.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

bool is_of_node(const Place& place) { return place.ends().front().kind() == Place::Kind::node; }

std::optional<NodePair> node_pair(const Place& place) {
  const auto ends = place.ends();
  const bool joins_nodes = ends.size() == 2 && is_of_node(ends[0]) && is_of_node(ends[1]) && ends[0] != ends[1];
  return joins_nodes ? std::optional(NodePair(ends[0].name(), ends[1].name())) : std::nullopt;
}

/// Of two that are equally full, the newer wins. No two tie, so that the order of the files cannot matter.
bool is_fuller(const Result& a, const Result& b) {
  const auto rank = [](const Result& result) {
    std::string facts;
    for (const auto& fact : result.facts) facts += fact.value.text();
    std::vector<double> values;
    for (const auto& metric : result.metrics) values.push_back(metric.figure.value);
    return std::tuple(result.benchmarks.size(), result.metrics.size(), result.complete, result.started, facts,
                      values);
  };
  return rank(a) > rank(b);
}

bool is_older(const std::string& started, const std::string& other, double days) {
  const auto day = day_of(started);
  const auto other_day = day_of(other);
  return day && other_day && *day < *other_day - days;
}

}  // namespace

bool is_host_pair(const Place& place) {
  return place.is_pair() && !std::ranges::all_of(place.ends(), &Place::is_gpu);
}

std::optional<double> day_of(const std::string& started) {
  const auto seconds = unix_time_of(started);
  return seconds ? std::optional(*seconds / 86'400) : std::nullopt;
}

std::uint32_t Fleet::number_of(const std::string& node) {
  const auto [found, is_new] = numbers_.try_emplace(node, link_nodes.size());
  if (is_new) link_nodes.push_back(node);
  return found->second;
}

void Fleet::add(Result result, const std::string& file, bool is_repeat, std::optional<std::string> real_name) {
  if (!result.fact_text("slurm.nodes").empty()) return add_job(std::move(result));
  vocabulary.add(result);
  for (auto& metric : result.metrics) metric.figure.samples = std::vector<double>();
  // No rule reads these, and every node of a large fleet has them several times.
  for (auto& metric : result.metrics) {
    for (const char* key : {"at_once", "file_system", "kernel"}) metric.conditions.erase(key);
  }
  const bool has_links = take_links(result);
  const bool has_extras = take_extras(result);
  std::erase_if(result.metrics, [&](const Metric& metric) {
    return is_of_node(metric.on) || (!keeps_all_pairs && is_host_pair(metric.on));
  });
  const bool has_own_figures = !result.metrics.empty() && result.fact("cpu.model") != nullptr;
  if (result.name != fabric_result_name && (has_own_figures || (!has_links && !has_extras))) {
    std::string name = std::move(real_name).value_or(result.name);
    if (!is_repeat) origins[result.name].push_back({file, result.started, file.find(name) != std::string::npos});
    std::erase_if(name, is_digit);
    name_stems[result.name] = name;
    return add_node(std::move(result));
  }
  for (const auto& metric : result.metrics) {
    if (result.started < whole_dates_[metric.id]) continue;
    whole_dates_[metric.id] = result.started;
    whole.insert_or_assign(metric.id, metric);
  }
  std::ranges::copy_if(result.benchmarks, std::back_inserter(failed_between_nodes),
                       [](const BenchmarkRun& run) { return run.status == Status::failed; });
  for (const auto& curve : result.curves) {
    if (result.started >= whole_dates_[curve.id.text()]) whole_curves.insert_or_assign(curve.id.text(), curve);
  }
  // What the latest run could not resolve outdates an earlier figure.
  for (const auto& gap : result.unmeasured) {
    if (gap.on != host || result.started <= whole_dates_[gap.id]) continue;
    whole_dates_[gap.id] = result.started;
    whole.erase(gap.id);
  }
}

void Fleet::add_job(Result record) {
  for (auto& node : parse_hostlist(record.fact_text("slurm.nodes"))) expected.insert(std::move(node));
  if (!last_job || std::tie(last_job->started, last_job->name) < std::tie(record.started, record.name))
    last_job = std::move(record);
}

bool Fleet::take_links(const Result& result) {
  bool has_any = false;
  for (const auto& metric : result.metrics) {
    const auto pair = node_pair(metric.on);
    has_any = has_any || pair;
    if (!pair || metric.better == Better::neither || metric.figure.value < 0) continue;
    LinkMetric& link = links[metric.id];
    if (link.readings.empty()) link.spec = {metric.id, metric.unit, metric.better, metric.label};
    link.readings[{number_of(pair->first), number_of(pair->second)}].add(metric.figure, link.spec.better);
    if (!metric.limit || metric.unit != unit::bandwidth) continue;
    for (const auto& node : {pair->first, pair->second}) {
      double& limit = link_limits.try_emplace(node, *metric.limit).first->second;
      limit = std::min(limit, *metric.limit);
    }
  }
  for (const auto& gap : result.unmeasured) {
    const auto pair = node_pair(gap.on);
    has_any = has_any || pair;
    if (pair) broken_links[unordered(*pair)] = std::max(broken_links[unordered(*pair)], gap.reason);
  }
  return has_any;
}

bool Fleet::take_extras(const Result& result) {
  bool has_any = false;
  const auto take = [&](const auto& records, auto list) {
    for (const auto& record : records) {
      if (record.on.kind() != Place::Kind::node) continue;
      has_any = true;
      (dated_extras_[record.on.name()][result.started].*list).emplace_back(record).on = record.on.within_node();
    }
  };
  take(result.metrics, &Extras::metrics);
  take(result.unmeasured, &Extras::unmeasured);
  return has_any;
}

void Fleet::add_node(Result result) {
  result.descriptions = std::vector<MetricSpec>();
  result.curves = std::vector<Curve>();
  result.tool = Tool();
  for (auto& run : result.benchmarks) std::string().swap(run.method);
  result.metrics.shrink_to_fit();
  result.facts.shrink_to_fit();
  auto& known = nodes[result.name];
  // A copy of a file is no second measurement.
  if (!contains(known, result))
    known.insert(std::upper_bound(known.begin(), known.end(), result, is_fuller), std::move(result));
}

void Fleet::finish() {
  for (auto& [node, results] : nodes) {
    const std::string started = results.front().started;
    if (results.size() > 1)
      std::erase_if(results, [&](const Result& result) { return is_older(result.started, started, stale_days); });
    const auto dated = dated_extras_.find(node);
    if (dated == dated_extras_.end()) continue;
    // A node that was measured afresh, as after a repair, leaves these behind. Nodes' clocks may differ a little.
    constexpr double ten_minutes = 1.0 / 144;
    for (auto& [date, part] : dated->second) {
      if (is_older(date, started, ten_minutes)) continue;
      Extras& own = extras[node];
      own.metrics.reserve(own.metrics.size() + part.metrics.size());
      std::ranges::move(part.metrics, std::back_inserter(own.metrics));
      append(own.unmeasured, part.unmeasured);
    }
    // A large fleet has no room for both.
    dated_extras_.erase(dated);
  }
  dated_extras_.clear();
}

void Fleet::forget_file_names() {
  ignored.clear();
  for (auto& message : damaged) message = "its name is left out";
  for (auto& [node, files] : origins) {
    for (auto& origin : files) origin.file.clear();
  }
}

bool Fleet::has_extra(const std::string& node, const std::string& id) const {
  if (!extras.contains(node)) return false;
  return std::ranges::find(extras.at(node).metrics, id, &Metric::id) != extras.at(node).metrics.end();
}

std::vector<NumberPair> Fleet::measured_pairs() const {
  std::vector<NumberPair> pairs;
  for (const auto& link : links) {
    for (const auto& [pair, readings] : link.second.readings)
      pairs.emplace_back(std::minmax(pair.first, pair.second));
  }
  sort_and_dedupe(pairs);
  return pairs;
}

}  // namespace hwlimits
