#include "cluster/node.hpp"

#include <iostream>

#include "inputs/user_files.hpp"
#include "judge/pooling.hpp"
#include "machine/inventory.hpp"
#include "machine/scratch.hpp"
#include "outputs/result_file.hpp"
#include "result/result_json.hpp"
#include "runner/measure.hpp"

namespace hwlimits {
namespace {

/// On a shared file system all nodes would time one server, together.
std::optional<std::string> local_scratch() {
  for (const std::string& folder : {environment("SLURM_TMPDIR"), environment("TMPDIR"), std::string("/local"),
                                    std::string("/tmp"), std::string("/var/tmp")}) {
    if (std::error_code error; !std::filesystem::is_directory(folder, error)) continue;
    const FileSystem system = FileSystem::at(folder);
    // A type that is not known to be local may be one more cluster file system.
    if (system.writable && (system.counts_reads || system.always_caches)) return folder;
  }
  return {};
}

std::map<std::string, std::string> settings_in(const std::string& shown) {
  std::map<std::string, std::string> settings;
  for (const auto& word : split(shown, ' ')) {
    if (const auto equals = word.find('='); equals != std::string::npos)
      settings.try_emplace(word.substr(0, equals), word.substr(equals + 1));
  }
  return settings;
}

void add_slurm_facts(Result& inventory) {
  const std::string shown = Child({"scontrol", "--oneliner", "show", "node", machine_name()}).finish(60).output;
  const auto add = [&](FactId id, const std::string& text) {
    if (!text.empty()) inventory.set({id, host, text});
  };
  const auto granted = [](const char* variable) { return leading_integer(environment(variable)).value_or(0); };
  add("slurm.partial", partial_share(shown, granted));
  add("slurm.configured", configured_hardware(shown));
  // Such as "core.leaf3.node17" and "switch.switch.node". A node's own name may hold dots.
  auto path = split(environment("SLURM_TOPOLOGY_ADDR"), '.');
  const std::size_t parts = split(environment("SLURM_TOPOLOGY_ADDR_PATTERN"), '.').size();
  path.resize(std::min(path.size(), std::max<std::size_t>(parts, 1) - 1));
  add("slurm.switches", join(path, "."));
}

std::optional<Result> earlier_result(const Path& file) {
  try {
    return load_result(file);
  } catch (const BadInput&) {
    // A damaged file may still be of use to someone, so it is set aside and not replaced.
    if (std::error_code error; std::filesystem::is_regular_file(file, error))
      std::filesystem::rename(file, create_new_file(file, ".damaged", ""));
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

std::string partial_share(const std::string& shown, const std::function<std::int64_t(const char*)>& granted) {
  auto node = settings_in(shown);
  const auto setting = [&](const char* key) { return leading_integer(node[key]).value_or(0); };
  std::vector<std::string> shares;
  const auto compare = [&](std::int64_t own, std::int64_t all, const char* what) {
    if (own < all) shares.push_back(fmt::format("{} of {} {}", own, all, what));
  };
  const std::int64_t cpus = granted("SLURM_CPUS_ON_NODE");
  if (cpus > 0) compare(cpus, setting(node.contains("CPUEfctv") ? "CPUEfctv" : "CPUTot"), "CPUs");
  // Zero stands for all of it.
  if (const auto memory = std::max(granted("SLURM_MEM_PER_NODE"), cpus * granted("SLURM_MEM_PER_CPU")); memory > 0)
    compare(memory, setting("RealMemory") - setting("MemSpecLimit"), "MiB of memory");
  compare(granted("SLURM_GPUS_ON_NODE"), gpus_in(node["Gres"]), "GPUs");
  return join(shares, " and ");
}

std::string configured_hardware(const std::string& shown) {
  auto node = settings_in(shown);
  const auto mebibytes = leading_integer(node["RealMemory"]);
  if (!mebibytes) return {};
  // Like nodes are often entered with what each has reported, which differs in the last digits.
  const double gibibytes = std::stod(fmt::format("{:.1e}", static_cast<double>(*mebibytes) / 1024));
  return fmt::format("{} CPUs, {:g} GiB, {} GPUs", node["CPUTot"], gibibytes, gpus_in(node["Gres"]));
}

void resume_from(Result earlier, RunPlan& plan) {
  for (const auto& fact : plan.inventory.facts) {
    if (earlier.fact(fact.id, fact.on) == nullptr) earlier.set(fact);
  }
  // A cancelled job's signal can reach a benchmark before its runner, and pass for a failure.
  std::erase_if(earlier.benchmarks, [](const BenchmarkRun& run) { return run.status == Status::failed; });
  forget_unfinished(earlier, plan.steps);
  std::erase_if(plan.steps, [&](const Step& step) {
    const auto is_its = [&](const BenchmarkRun& run) {
      return run.id == step.entry.description.id && run.on == step.on;
    };
    return std::any_of(earlier.benchmarks.begin(), earlier.benchmarks.end(), is_its);
  });
  plan.inventory = std::move(earlier);
}

void measure_node(const SlurmRequest& job, bool again) {
  RunRequest request = job.run;
  const auto scratch = request.options.directory.empty() ? local_scratch() : request.options.directory;
  std::error_code error;
  const bool has_scratch = scratch && std::filesystem::is_directory(*scratch, error);
  request.options.directory = has_scratch ? *scratch : "/";
  request.launcher.reset();
  auto entries = node_benchmarks(request);
  for (auto& entry : entries) {
    if (has_scratch || entry.description.topic != "disk") continue;
    entry.description.plan = {.skip = scratch ? *scratch + " is not a folder on this node"
                                              : "this node has no local scratch folder; name one with --dir"};
  }

  RunPlan plan = plan_run(request, entries);
  add_slurm_facts(plan.inventory);
  const FleetFolder folder{job.folder};
  const std::string name = plan.inventory.name;
  const std::string second_file = fmt::format("{}.job-{}.{}.json", file_name_for(name), environment("SLURM_JOB_ID"),
                                              environment("SLURM_STEP_ID"));
  const Path path = again ? folder.again() / second_file : folder.node_file(name);
  if (auto earlier = earlier_result(path)) resume_from(std::move(*earlier), plan);

  ResultFile file(OutputGuard().derived("-o", "a cluster's folder", path, FileKind::result));
  const Result result = measure(plan, [&](const Result& so_far) { file.save(so_far); });
  if (stop_signal() != 0) return;
  if (plan.steps.empty()) file.save(result);
  const std::string done = counted(plan.steps.size(), "benchmark");
  std::cout << printable(fmt::format("{}: {} in {}", result.name, done, file.saved_path().string())) << '\n';
}

}  // namespace hwlimits
