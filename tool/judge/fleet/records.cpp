// Whether the files of a folder can be taken at their word.
#include <fmt/format.h>

#include "analysis/statistics.hpp"
#include "judge/facts.hpp"
#include "judge/fleet/fleet_rules.hpp"
#include "support/hostlist.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

void judge_dates(const Fleet& fleet, FleetVerdict& verdict) {
  std::vector<std::pair<double, const Result*>> dated;
  for (const auto& [node, results] : fleet.nodes) {
    if (const auto day = day_of(results.front().started)) dated.emplace_back(*day, &results.front());
  }
  if (dated.empty()) return;
  std::sort(dated.begin(), dated.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
  verdict.earliest = dated.front().second->started;
  verdict.latest = dated.back().second->started;
  // The middle one, so that a repaired node's fresh result does not make all others stale.
  const double usual = dated[dated.size() / 2].first;
  std::vector<std::string> newer;
  for (const auto& [day, result] : dated) {
    if (day > usual + stale_days) newer.push_back(result->name);
    if (day >= usual - stale_days) continue;
    verdict.stale.insert(result->name);
    verdict.doubt(
        fmt::format("its result is stale: it is from {}, over {:g} days before most others; delete it and "
                    "measure again",
                    result->started.substr(0, 10), stale_days),
        result->name);
  }
  if (!newer.empty())
    verdict.notes.push_back(fmt::format("Most results are over {:g} days older than those of {}, and may be stale.",
                                        stale_days, format_hostlist(newer)));
}

void judge_allocations(const Fleet& fleet, FleetVerdict& verdict) {
  std::vector<std::string> partial;
  for (const auto& [node, results] : fleet.nodes) {
    const Result& result = results.front();
    if (was_shared(result)) {
      partial.push_back(node);
    } else if (const auto share = result.fact_text("slurm.partial"); !share.empty()) {
      verdict.doubt("the job had only " + share + "; submit the GPU nodes as a job of their own, with --gres=gpu:N",
                    node);
    }
  }
  if (!partial.empty())
    verdict.notes.push_back(fmt::format(
        "Partial allocation: the job did not have all of {}, so their figures are not the whole nodes'.",
        format_hostlist(partial)));
}

void judge_files(const Fleet& fleet, FleetVerdict& verdict) {
  std::set<std::string> known = fleet.expected;
  if (!fleet.nodes.empty()) known.insert(fleet.link_nodes.begin(), fleet.link_nodes.end());
  std::copy_if(known.begin(), known.end(), std::back_inserter(verdict.missing),
               [&](const auto& node) { return !fleet.nodes.contains(node); });
  if (fleet.nodes.empty()) verdict.doubt("there is no node's result");
  for (const auto& message : fleet.damaged) verdict.doubt("damaged file: " + message);
  for (const auto& message : fleet.ignored) verdict.notes.push_back("Ignored " + message);
  for (const auto& run : fleet.failed_between_nodes) {
    const std::string text = fmt::format("{} failed: {}", run.id, run.reason);
    run.wrong_output ? verdict.bad_paths.push_back(text) : verdict.doubt(text);
  }
  if (!fleet.last_job) return;
  if (!fleet.last_job->complete)
    verdict.doubt(
        fleet.last_job->name +
        " has not run to its end; if it was stopped, submit again to this folder to measure what is missing");
  for (const auto& gap : fleet.last_job->unmeasured) verdict.doubt(gap.reason);
  for (const auto& finding : fleet.last_job->findings)
    (finding.id == wrong_output_id ? verdict.bad_paths : verdict.notes).push_back(finding.message);
}

/// Each file is named after the node, and no two began at once.
bool look_like_repeats(const std::vector<Fleet::Origin>& origins) {
  std::set<std::string> starts;
  return std::all_of(origins.begin(), origins.end(), [&](const Fleet::Origin& origin) {
    return origin.is_named_after_node && starts.insert(origin.started).second;
  });
}

}  // namespace

bool was_shared(const Result& result) {
  if (result.finding("slurm.partial_allocation") == nullptr) return false;
  // A job that has every CPU and all memory is alone, whatever GPUs it lacks.
  const std::string share = result.fact_text("slurm.partial");
  return !share.ends_with("GPUs") || share.find(" and ") != std::string::npos;
}

void judge_records(const Fleet& fleet, FleetVerdict& verdict) {
  for (const auto& [node, results] : fleet.nodes) {
    const auto is_empty = [](const Result& result) { return result.metrics.empty(); };
    if (std::all_of(results.begin(), results.end(), is_empty)) verdict.doubt("nothing was measured", node);
    if (!results.front().complete) verdict.doubt("its run was stopped before the end", node);
  }
  judge_dates(fleet, verdict);
  judge_allocations(fleet, verdict);
  judge_files(fleet, verdict);
}

void judge_names(const Fleet& fleet, FleetVerdict& verdict) {
  std::vector<std::string> repeated;
  for (const auto& [node, origins] : fleet.origins) {
    if (origins.size() < 2 || verdict.bad_nodes.contains(node)) continue;
    if (look_like_repeats(origins) && !verdict.cleared.contains(node)) {
      repeated.push_back(node);
      continue;
    }
    std::vector<std::string> files;
    for (const auto& origin : origins) files.push_back(origin.file);
    std::erase(files, "");
    std::sort(files.begin(), files.end(), natural_less);
    verdict.doubt(fmt::format("{} results have this name{}; give each node its own with --name, and put a second "
                              "measurement in again/",
                              origins.size(), files.empty() ? "" : " (" + first_few(files, 4) + ")"),
                  node);
  }
  if (!repeated.empty())
    verdict.notes.push_back("Several results have the same name, and were taken as repeated runs of one node: " +
                            format_hostlist(repeated) + ".");
}

}  // namespace hwlimits
