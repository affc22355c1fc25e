#include "cluster/brief_check.hpp"

#include <cmath>
#include <future>
#include <mutex>
#include <thread>

#include "inputs/fleet_folder.hpp"
#include "inputs/user_files.hpp"
#include "judge/facts.hpp"
#include "judge/pooling.hpp"
#include "machine/inventory.hpp"
#include "runner/health_run.hpp"
#include "runner/measure.hpp"

namespace hwlimits {
namespace {

/// One figure for each part that a job relies on, and that a second can measure.
const std::vector<std::string> brief_metrics{"cpu.flops.fp64", "ram.bandwidth.triad", "gpu.bandwidth.triad",
                                             "gpu.h2d.pinned"};

/// A folder that lacks the node gives an empty result. Outside Slurm the host's name may have a domain that the
/// node's lacks.
Result load_node_baseline(const Path& path) {
  std::error_code error;
  if (!std::filesystem::is_directory(path, error)) return load_result(path);
  const std::string name = machine_name();
  for (const auto& node : {name, name.substr(0, name.find('.'))}) {
    if (const Path file = FleetFolder{path}.node_file(node); std::filesystem::exists(file, error))
      return load_result(file);
  }
  return {};
}

/// slurmd may be confined to a few cores, and an epilog sees only its job's GPUs.
void note_what_is_hidden(const Result& inventory, Yardsticks& yardsticks) {
  const std::size_t online = parse_cpu_list(read_setting(system_path("/sys/devices/system/cpu/online"))).size();
  const double allowed = std::min(inventory.fact_number("cpu.threads").value_or(0),
                                  inventory.fact_number("cpu.quota").value_or(HUGE_VAL));
  if (allowed < static_cast<double>(online)) yardsticks.cpus_online = online;
  yardsticks.hides_gpus =
      std::ranges::any_of(std::array{"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES"},
                          [](const char* variable) { return !environment(variable).empty(); });
}

std::vector<std::string> metrics_to_measure(const std::optional<Spec>& spec) {
  std::vector<std::string> ids = brief_metrics;
  if (!spec) return ids;
  for (const auto& line : spec->lines) {
    if (line.required && line.term.is_metric()) ids.push_back(line.term.spec.id);
  }
  return ids;
}

std::string first_of_problems(const std::vector<Assessment>& problems) {
  return said_of(problems.front().on, problems.front().problem) +
         (problems.size() > 1 ? fmt::format(" (and {} more)", problems.size() - 1) : "");
}

std::vector<Assessment> checks_with(Verdict verdict, const Health& health) {
  auto checks = health.checks;
  std::erase_if(checks, [&](const Assessment& check) { return check.verdict != verdict; });
  return checks;
}

/// It names every line of a spec that is open, since each may be the one that the node would fail.
std::string line_without_verdict(const Health& health) {
  std::vector<std::string> reasons;
  for (const auto& check : checks_with(Verdict::inconclusive, health)) {
    reasons.push_back(check.id == "complete" ? "time ran out" : said_of(check.on, check.problem));
  }
  if (health.coverage.has_gap) reasons.push_back("not judged: " + listed(health.coverage.not_judged));
  return "No verdict: " + join(reasons, "; ");
}

class BriefCheck {
 public:
  explicit BriefCheck(BriefCheckRequest request) : request_(std::move(request)) {}

  void run() {
    if (request_.baseline) yardsticks_.baseline = load_node_baseline(*request_.baseline);
    yardsticks_.remit = request_.facts_only ? Remit::facts : Remit::whole_machine;
    auto benchmarks = request_.facts_only ? std::vector<Entry>() : find_benchmarks(request_.run.options);
    yardsticks_.vocabulary =
        request_.facts_only && request_.spec ? installed_vocabulary() : vocabulary_of(benchmarks, {});
    if (request_.spec) yardsticks_.spec = load_spec(*request_.spec, yardsticks_.vocabulary);
    set_verdict(Verdict::inconclusive, "Time ran out while the hardware was listed; a GPU's driver may hang");
    // A node is checked alone.
    std::erase_if(benchmarks, [](const Entry& entry) {
      return entry.description.topic == "mpi" || entry.description.topic == cluster_topic;
    });
    RunPlan plan = plan_giving(metrics_to_measure(yardsticks_.spec), request_.run, benchmarks);
    if (const auto fault = plan.inventory.fact_text("gpu.probe_fault"); !fault.empty())
      return set_verdict(Verdict::fail, fault);
    note_what_is_hidden(plan.inventory, yardsticks_);
    plan.inventory.complete = request_.facts_only;
    if (!judge(plan.inventory, false).empty() || request_.facts_only) return;

    for (auto& step : plan.steps) step.entry.description.plan.passes = step.most_passes = 1;
    Result result = measure(plan, [&](const Result& so_far) { judge(so_far, false); });
    const auto problems = judge(result, false);
    if (problems.empty() || !problems.front().is_measured) return;
    std::erase_if(plan.steps, [&](const Step& step) {
      return std::ranges::none_of(problems, [&](const Assessment& problem) {
        return yardsticks_.vocabulary.at(problem.id).benchmark == step.entry.description.id;
      });
    });
    keep_better(result, measure(plan));
    judge(result, true);
  }

  BriefVerdict verdict() const {
    const std::lock_guard lock(guard_);
    return verdict_;
  }

 private:
  /// Sets the verdict that would stand if time ran out now.
  std::vector<Assessment> judge(const Result& result, bool is_measured_twice) {
    const Health health = health_of(result, yardsticks_);
    auto problems = checks_with(Verdict::fail, health);
    // Another measurement can clear only a figure.
    std::stable_partition(problems.begin(), problems.end(), std::not_fn(&Assessment::is_measured));
    if (!problems.empty() && (is_measured_twice || !problems.front().is_measured)) {
      set_verdict(Verdict::fail, first_of_problems(problems));
    } else if (!problems.empty()) {
      set_verdict(Verdict::inconclusive, "No time to measure again: " + first_of_problems(problems));
    } else if (health.verdict != Verdict::pass) {
      set_verdict(Verdict::inconclusive, line_without_verdict(health));
    } else {
      const std::string parts = listed(health.coverage.judged);
      set_verdict(Verdict::pass, "No fault in its facts" + (parts.empty() ? "" : ", nor in " + parts));
    }
    return problems;
  }

  void set_verdict(Verdict verdict, std::string reason) {
    const std::lock_guard lock(guard_);
    verdict_ = {verdict, std::move(reason)};
  }

  const BriefCheckRequest request_;
  Yardsticks yardsticks_;
  mutable std::mutex guard_;
  BriefVerdict verdict_{Verdict::inconclusive, "Time ran out while files were read"};
};

}  // namespace

BriefVerdict check_briefly(const BriefCheckRequest& request) {
  const auto check = std::make_shared<BriefCheck>(request);
  std::packaged_task<void()> work([check] { check->run(); });
  auto done = work.get_future();
  std::thread(std::move(work)).detach();
  // The rest is for starting and ending the process.
  if (done.wait_for(std::chrono::duration<double>(0.95 * request.seconds)) == std::future_status::ready) done.get();
  return check->verdict();
}

}  // namespace hwlimits
