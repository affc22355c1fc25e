// The job's part on each node.
#include <iostream>

#include "cli/inputs.hpp"
#include "cli/runner.hpp"
#include "cli/slurm_job.hpp"
#include "judge/passes.hpp"
#include "machine/inventory.hpp"
#include "machine/scratch.hpp"
#include "result/result_json.hpp"

namespace hwlimits {
namespace {

/// On a shared file system all nodes would time one server, together.
std::optional<std::string> local_scratch() {
  for (const std::string& folder : {environment("SLURM_TMPDIR"), environment("TMPDIR"), std::string("/local"),
                                    std::string("/tmp"), std::string("/var/tmp")}) {
    if (std::error_code error; !std::filesystem::is_directory(folder, error)) continue;
    const FileSystem system = FileSystem::at(folder);
    if (system.writable && !system.in_memory && !system.on_network) return folder;
  }
  return {};
}

/// What the job has of this node, where that is less than all; else empty.
std::string partial_share() {
  const Outcome shown = Child({"scontrol", "--oneliner", "show", "node", machine_name()}).finish(60);
  std::map<std::string, std::string> node;
  for (const auto& word : split(shown.output, ' ')) {
    if (const auto equals = word.find('='); equals != std::string::npos)
      node.try_emplace(word.substr(0, equals), word.substr(equals + 1));
  }
  const auto setting = [&](const char* key) { return leading_integer(node[key]).value_or(0); };
  const auto granted = [](const char* variable) { return leading_integer(environment(variable)).value_or(0); };
  std::int64_t gpus = 0;
  for (const auto& resource : split(node["Gres"], ',')) {
    if (resource.starts_with("gpu:"))
      gpus += leading_integer(split(resource.substr(0, resource.find('(')), ':').back()).value_or(0);
  }
  std::vector<std::string> shares;
  const auto compare = [&](std::int64_t own, std::int64_t all, const char* what) {
    if (own < all) shares.push_back(fmt::format("{} of {} {}", own, all, what));
  };
  const std::int64_t cpus = granted("SLURM_CPUS_ON_NODE");
  if (cpus > 0) compare(cpus, setting(node.contains("CPUEfctv") ? "CPUEfctv" : "CPUTot"), "CPUs");
  // Zero stands for all of it.
  if (const auto memory = std::max(granted("SLURM_MEM_PER_NODE"), cpus * granted("SLURM_MEM_PER_CPU")); memory > 0)
    compare(memory, setting("RealMemory") - setting("MemSpecLimit"), "MiB of memory");
  compare(granted("SLURM_GPUS_ON_NODE"), gpus, "GPUs");
  return join(shares, " and ");
}

std::optional<Result> earlier_result(const Path& file) {
  try {
    return load_result(file);
  } catch (const BadInput&) {
    // A damaged file may still be of use to someone, so it is set aside and not replaced.
    if (const std::string text = read_setting(file); !text.empty()) create_new_file(file, ".damaged", text);
    return {};
  }
}

/// One that was stopped after a pass or two has too narrow an interval to be judged by.
void forget_unfinished(Result& result, const std::vector<Step>& steps) {
  for (const auto& step : steps) {
    const std::string& id = step.entry.description.id;
    const auto too_few = [&](const BenchmarkRun& run) {
      return run.id == id && run.status == Status::ok && static_cast<std::size_t>(run.passes) < min_passes;
    };
    if (result.complete || step.plan().passes == 1 || std::erase_if(result.benchmarks, too_few) == 0) continue;
    const auto is_its = [&](const auto& record) { return record.benchmark == id; };
    std::erase_if(result.metrics, is_its);
    std::erase_if(result.curves, is_its);
    std::erase_if(result.unmeasured, is_its);
  }
}

}  // namespace

std::vector<Entry> node_benchmarks(const RunRequest& request) {
  auto entries = benchmarks_to_run(request.what, request.options);
  if (request.what.empty())
    std::erase_if(entries, [](const Entry& entry) { return entry.description.topic == "mpi"; });
  return entries;
}

int measure_node(const SlurmRequest& job, bool again) {
  RunRequest request = job.run;
  const auto scratch = request.options.directory.empty() ? local_scratch() : request.options.directory;
  std::error_code error;
  const bool has_scratch = scratch && std::filesystem::is_directory(*scratch, error);
  request.options.directory = has_scratch ? *scratch : "/";
  request.launcher.reset();
  const Runner runner(request);
  auto entries = node_benchmarks(request);
  for (auto& entry : entries) {
    if (has_scratch || entry.description.topic != "disk") continue;
    entry.description.plan = {.skip = scratch ? *scratch + " is not a folder on this node"
                                              : "this node has no local scratch folder; name one with --dir"};
  }

  const FleetFolder folder{job.folder};
  Result inventory = runner.take_inventory(any_needs_device(entries));
  if (const auto share = partial_share(); !share.empty()) inventory.set({"slurm.partial", host, share});
  auto steps = runner.plan(entries, inventory);
  Result result = inventory;
  const Path path = again ? folder.again() / fmt::format("{}.job-{}.json", file_name_for(result.name),
                                                         environment("SLURM_JOB_ID"))
                          : folder.node_file(result.name);
  if (auto earlier = earlier_result(path)) {
    result = std::move(*earlier);
    for (const auto& fact : inventory.facts) {
      if (result.fact(fact.id, fact.on) == nullptr) result.set(fact);
    }
    // A cancelled job's signal can reach a benchmark before its runner, and pass for a failure.
    std::erase_if(result.benchmarks, [](const BenchmarkRun& run) { return run.status == Status::failed; });
    forget_unfinished(result, steps);
  }
  std::erase_if(steps, [&](const Step& step) {
    return std::any_of(result.benchmarks.begin(), result.benchmarks.end(),
                       [&](const auto& run) { return run.id == step.entry.description.id && run.on == step.on; });
  });

  ResultFile file(path);
  runner.measure(steps, result, [&] { file.save(result); });
  if (stop_signal() != 0) return exit_status::done;
  if (steps.empty()) file.save(result);
  std::cout << printable(fmt::format("{}: {} in {}", result.name, counted(steps.size(), "benchmark"),
                                     file.saved_path().string()))
            << '\n';
  return exit_status::done;
}

}  // namespace hwlimits
