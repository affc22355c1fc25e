#include "cluster/running_job.hpp"

#include "inputs/user_files.hpp"
#include "protocol/link_report.hpp"
#include "result/result_json.hpp"
#include "runner/catalog.hpp"
#include "runner/inventory.hpp"
#include "support/hostlist.hpp"

namespace hwlimits {

RunningJob::RunningJob(const SlurmRequest& request)
    : request(request), folder{request.folder}, nodes(allocated_nodes()) {
  if (nodes.empty()) throw BadInput("slurm-stage runs inside a job; submit one with `hwlimits slurm`");
  for (const auto& part : {folder.jobs(), folder.links(), folder.again()}) make_folder(part);
  const std::string id = environment("SLURM_JOB_ID");
  record_file_ = job_record_file(folder, id);
  record_ =
      std::filesystem::exists(record_file_) ? load_result(record_file_) : new_result("job " + id, request.run.tool);
  record_.set({"slurm.nodes", host, format_hostlist(nodes)});
  save_record();
}

Fleet& RunningJob::fleet() {
  if (!fleet_) fleet_.emplace().vocabulary = installed_vocabulary();
  auto files = folder.result_files();
  std::erase_if(files, [&](const Path& file) { return !read_files_.insert(file).second; });
  if (!files.empty()) folder.add_to(*fleet_, files);
  return *fleet_;
}

FleetVerdict RunningJob::verdict() {
  const Fleet& all = fleet();
  if (request.spec && !spec_) spec_ = load_spec(*request.spec, all.vocabulary);
  return judge_fleet(all, spec_);
}

std::vector<std::string> RunningJob::alive() {
  const Fleet& all = fleet();
  std::vector<std::string> whole = nodes;
  std::erase_if(whole,
                [&](const auto& node) { return !all.nodes.contains(node) || !all.result_of(node).complete; });
  return whole;
}

std::vector<std::string> RunningJob::reachable() {
  auto usable = alive();
  const FleetVerdict now = verdict();
  for (const auto& [node, fault] : now.bad_nodes) {
    const auto is_of_links = [](const NamedFault& one) { return one.id == mpi_metric::link_latency.id; };
    if (std::ranges::any_of(fault.others, is_of_links)) std::erase(usable, node);
  }
  const Fleet& all = fleet();
  const auto measured = all.measured_pairs();
  for (const auto& [pair, reason] : all.broken_links) {
    const auto number = [&](const std::string& node) {
      return static_cast<std::uint32_t>(std::ranges::find(all.link_nodes, node) - all.link_nodes.begin());
    };
    if (contains(usable, pair.first) && !holds_pair(measured, number(pair.first), number(pair.second)))
      std::erase(usable, pair.second);
  }
  return usable;
}

void RunningJob::add_doubt(const MetricSpec& metric, const std::string& reason) {
  record_.unmeasured.push_back({metric.id, host, link_benchmark, reason});
  save_record();
}

void RunningJob::add_note(const std::string& message) {
  record_.findings.push_back({"slurm.not_measured", host, "info", message});
  save_record();
}

void RunningJob::add_wrong_output(const std::string& message) {
  record_.findings.push_back({wrong_output_id, host, "warning", message});
  save_record();
}

void RunningJob::finish() {
  record_.complete = stop_signal() == 0;
  save_record();
}

void RunningJob::save_record() const { replace_file(record_file_, to_json(record_)); }

Result result_of_ranks(const Outcome& outcome, const std::string& benchmark) {
  if (outcome.output.find("hwlimits-result") == std::string::npos) throw Error("it {}", outcome.describe());
  Result result = result_in(outcome.output, benchmark);
  const BenchmarkRun& run = result.benchmarks.at(0);
  if (run.wrong_output) throw WrongOutput("{}", run.reason);
  if (run.status == Status::failed) throw Error("{}", run.reason);
  if (run.status == Status::skipped) throw Skip("{}", run.reason);
  return result;
}

}  // namespace hwlimits
