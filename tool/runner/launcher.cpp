#include "runner/launcher.hpp"

#include <regex>

#include "machine/inventory.hpp"
#include "machine/process.hpp"
#include "machine/programs.hpp"
#include "protocol/link_report.hpp"
#include "runner/catalog.hpp"
#include "support/error.hpp"
#include "support/hostlist.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// Settings for Open MPI, which other libraries ignore; the user's own values stand. It refuses root, which in a
/// container is the only user. Its binding ignores taskset, so the ranks pin themselves.
Command with_settings(const Command& more) {
  Command settings{"OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
                   "OMPI_MCA_hwloc_base_binding_policy=none", "PRTE_MCA_hwloc_default_binding_policy=none"};
  append(settings, more);
  std::erase_if(settings, [](const std::string& setting) {
    return !environment(setting.substr(0, setting.find('=')).c_str()).empty();
  });
  return settings;
}

Command joined(Command first, const Command& second, const Command& third = {}) {
  append(first, second);
  append(first, third);
  return first;
}

/// Under srun every task is a hwlimits of its own. The shell that salloc opens is a step too, with a huge number.
bool inside_a_step() {
  const auto step = leading_integer(environment("SLURM_STEP_ID"));
  return step && *step >= 0 && *step < 0x7FFFFFFF;
}

Command filled_in(const std::string& chosen, const std::vector<std::string>& nodes, std::size_t per_node = 1) {
  Command words = shell_words(chosen);
  for (auto& word : words) {
    word = replaced(replaced(word, "{nodes}", join(nodes, ",")), "{count}", std::to_string(nodes.size()));
    word = replaced(word, "{per_node}", std::to_string(per_node));
  }
  return joined({"env"}, with_settings({}), words);
}

Command local_launcher(const Topology& topology) {
  if (topology.busy_threads().size() < 2) throw Skip("needs two CPUs, one for each rank");
  const char* program = program_exists("mpirun") ? "mpirun" : "mpiexec";
  if (!program_exists(program))
    throw Skip(
        "mpirun is not on PATH; install or load the MPI that this was built with, or name a launcher with "
        "--launcher");
  // It would otherwise spread the ranks over the allocation, or count only its tasks as slots.
  const Command command = without_variables("(SLURM|PMIX|PMI)_.*");
  Command settings{"OMPI_MCA_rmaps_base_oversubscribe=1", "PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe",
                   "OMPI_MCA_mpi_yield_when_idle=0",      "OMPI_MCA_plm=isolated",
                   "OMPI_MCA_oob_tcp_if_include=lo",      "HWLOC_COMPONENTS=-opencl,-gl"};
  // Loading the libraries for such fabrics takes half of each launch, even where there is none.
  const auto has_any = [](const char* devices) { return !list_folder(system_path(devices)).empty(); };
  if (!has_any("/sys/class/infiniband") && !has_any("/sys/class/cxi"))
    settings.emplace_back("OMPI_MCA_mtl=^psm,psm2,ofi");
  return joined(command, with_settings(settings), {program, "-np", "2"});
}

/// Slurm's own, which lies with the srun on PATH. Empty where there is none.
Path slurms_pmi2_library() {
  for (const auto& folder : split(environment("PATH"), ':')) {
    const Path prefix = behind_links(Path(folder) / "srun").parent_path().parent_path();
    if (prefix.empty()) continue;
    for (const char* libraries : {"lib64", "lib", "lib/x86_64-linux-gnu"}) {
      if (const Path file = prefix / libraries / "libpmi2.so.0"; !behind_links(file).empty()) return file;
    }
  }
  return {};
}

/// What srun needs to start this build's MPI: its variables, and then its flags.
std::pair<Command, Command> words_for_mpi() {
  const Path binary = benchmark_binary(link_benchmark);
  const std::string library =
      program_exists(binary.string()) ? Child({binary.string(), "--helper=library"}).finish(30).output : "";
  Command variables;
  // Slurm's MPI guide: without this, Intel's library starts each task as a job of its own.
  if (library.find("Intel(R) MPI") != std::string::npos && environment("I_MPI_PMI_LIBRARY").empty()) {
    if (const Path pmi = slurms_pmi2_library(); !pmi.empty())
      variables = {"env", "I_MPI_PMI_LIBRARY=" + pmi.string()};
  }
  if (!environment("SLURM_MPI_TYPE").empty()) return {variables, {}};
  const Outcome listed = Child({"srun", "--mpi=list"}).finish(30);
  const std::string plugin = mpi_plugin_for(library, listed.output + listed.errors);
  return {variables, plugin.empty() ? Command{} : Command{"--mpi=" + plugin}};
}

/// A step does not inherit the GPUs that --exclusive gave its job, so it must ask for them by number.
Command gpu_request(const std::vector<std::string>& nodes) {
  // It does inherit these, and refuses --gres beside them.
  for (const char* variable : {"SLURM_GPUS_PER_NODE", "SLURM_GPUS_PER_SOCKET", "SLURM_GPUS_PER_TASK"}) {
    if (!environment(variable).empty()) return {};
  }
  const std::int64_t each = gpus_allocated_on(nodes.front());
  const auto has_as_many = [&](const std::string& node) { return gpus_allocated_on(node) == each; };
  if (each == 0 || !std::ranges::all_of(nodes, has_as_many)) return {};
  // Every select plugin takes --gres. But where the job's nodes differ, Slurm 22.05 holds it to the smallest.
  if (std::ranges::all_of(allocated_nodes(), has_as_many)) return {fmt::format("--gres=gpu:{}", each)};
  return {fmt::format("--gpus={}", each * static_cast<std::int64_t>(nodes.size()))};
}

}  // namespace

Launcher launcher_for(const std::optional<std::string>& chosen, const Topology& topology) {
  const auto nodes = inside_a_step() ? std::vector<std::string>{} : allocated_nodes();
  if (nodes.size() > 1) return {launcher_on(nodes, chosen, StepGpus::all), false};
  if (chosen) return {filled_in(*chosen, {machine_name(), machine_name()}), false};
  return {local_launcher(topology), true};
}

Command srun_on(const std::vector<std::string>& nodes, StepGpus gpus, std::size_t per_node) {
  // sbatch's -G is the whole job's total, which a step on fewer nodes would ask for too. A step of several tasks
  // would ask for each task's share so many times.
  return joined(
      without_variables(per_node == 1 ? "SLURM_GPUS"
                                      : "SLURM_GPUS(_PER_TASK)?|SLURM_TRES_PER_TASK|(SLURM|SRUN)_CPUS_PER_TASK"),
      {"srun", fmt::format("--nodes={}", nodes.size()), fmt::format("--ntasks={}", nodes.size() * per_node),
       fmt::format("--ntasks-per-node={}", per_node), "--nodelist=" + format_hostlist(nodes), "--overlap",
       "--whole", "--cpu-bind=none", "--input=none"},
      gpus == StepGpus::all ? gpu_request(nodes) : Command());
}

Command launcher_on(const std::vector<std::string>& nodes, const std::optional<std::string>& chosen, StepGpus gpus,
                    std::size_t per_node) {
  if (chosen) return filled_in(*chosen, nodes, per_node);
  if (!program_exists("srun")) throw Skip("srun is not on PATH; name a launcher with --launcher");
  static const auto for_mpi = words_for_mpi();
  return joined(joined(for_mpi.first, srun_on(nodes, gpus, per_node)), {"--kill-on-bad-exit=1"}, for_mpi.second);
}

Command without_variables(const char* pattern) {
  const std::regex unwanted(pattern);
  Command command{"env"};
  for (const auto& name : environment_names()) {
    if (std::regex_match(name, unwanted)) append(command, Command{"-u", name});
  }
  return command;
}

std::string announced_launcher(const std::string& chosen) {
  if (const Command words = shell_words(chosen); !words.empty())
    set_environment("HWLIMITS_LAUNCHER", words.front());
  return chosen;
}

void check_launcher(const std::string& chosen) {
  const Command words = shell_words(chosen);
  if (words.empty()) throw BadInput(R"(--launcher is empty; give a command such as "mpirun -np 2")");
  if (!program_exists(words.front()))
    throw BadInput("--launcher: there is no program {}; check its name and PATH", words.front());
}

std::string mpi_plugin_for(const std::string& library, const std::string& listed) {
  const std::string name = lower_case(library);
  const auto says = [&](const char* word) { return name.find(word) != std::string::npos; };
  const auto if_listed = [&](const std::string& plugin) {
    return listed.find(plugin) != std::string::npos ? plugin : "";
  };
  // Cray's has a plugin of its own, which is the default at its sites.
  if (says("cray")) return {};
  const bool is_of_mpich = says("mpich") || says("intel(r) mpi") || says("mvapich");
  return if_listed(is_of_mpich && !says("--with-pmix") && !says("--with-pmi=pmix") ? "pmi2" : "pmix");
}

}  // namespace hwlimits
