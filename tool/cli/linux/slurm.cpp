#include <iostream>

#include "cli/commands.hpp"
#include "cluster/job_script.hpp"
#include "cluster/node.hpp"
#include "cluster/port_readings.hpp"
#include "cluster/stages.hpp"
#include "cluster/submit.hpp"
#include "inputs/user_files.hpp"
#include "machine/programs.hpp"
#include "protocol/link_report.hpp"
#include "runner/catalog.hpp"

namespace hwlimits {
namespace {

struct SlurmArguments {
  SlurmRequest job;
  bool wait = false;
  Format format = Format::text;
};

/// Adds what the spec needs to what the nodes measure. Throws BadInput for a line that this job could not decide.
void provide_for(const Spec& spec, SlurmRequest& request) {
  for (const auto& line : spec.lines) {
    const auto& [id, benchmark] = std::tie(line.term.spec.id, line.term.benchmark);
    if (!line.required) continue;
    if (benchmark == shared_disk_benchmark && !request.shared_dir)
      throw BadInput("--spec asks for {}; name a folder on the shared file system with --shared-dir", id);
    if (id.starts_with("mpi.congested.") && request.spares_fabric)
      throw BadInput("--spec asks for {}, which --no-flood leaves out; drop one of them", id);
    const bool is_nodes_own = !benchmark.empty() && !benchmark.starts_with("mpi-");
    if (is_nodes_own && !request.run.what.empty() && !contains(request.run.what, benchmark))
      request.run.what.push_back(benchmark);
  }
}

int submit_and_follow(const SlurmArguments& given) {
  if (given.job.folder.empty()) throw BadInput("-o: the folder's name is empty");
  SlurmRequest request = given.job;
  request.folder = std::filesystem::absolute(given.job.folder).lexically_normal();
  benchmarks_to_run(request.run.what, request.run.options);
  for (auto* path : {&request.shared_dir, &request.spec}) {
    if (*path && path->value().empty()) throw BadInput("--shared-dir and --spec need a name, and one is empty");
    if (*path) *path = std::filesystem::absolute(**path).lexically_normal();
  }
  if (request.run.options.shared_size && !request.shared_dir)
    throw BadInput("--shared-size goes with --shared-dir");
  std::optional<Spec> spec;
  if (given.job.spec) provide_for(spec.emplace(load_spec(*given.job.spec, installed_vocabulary())), request);
  if (request.run.launcher) shell_words(*request.run.launcher);
  if (request.run.dry_run) {
    std::cout << job_script(request, own_executable());
    return exit_status::done;
  }
  if (!program_exists("sbatch"))
    throw Error("sbatch is not on PATH; run this on a login node of the cluster, or see the script with --dry-run");
  // Some sites mount their scratch space only on the compute nodes.
  if (request.shared_dir && !has_folder(*request.shared_dir))
    std::cerr << printable(fmt::format(
                     "--shared-dir: this node has no folder {}, so check its name; the job's nodes must have it",
                     request.shared_dir->string()))
              << '\n';
  catch_stop_signals();
  const FleetFolder folder{request.folder};
  make_folder(folder.jobs());
  // The job may wait for days, and the nodes may not see the user's file.
  if (spec) request.spec = create_new_file(folder.jobs() / "spec", ".toml", spec_as_toml(*spec));
  const Path script = create_new_file(folder.jobs() / "script", ".sh", job_script(request, own_executable()));
  const SubmittedJob submitted = submit_job(request, script);
  const std::string& job = submitted.id;
  const Path log = folder.jobs() / fmt::format("job-{}.log", job);
  // With --json the verdict is all of the output.
  (given.format == Format::json && given.wait ? std::cerr : std::cout) << job << std::endl;
  std::cerr << printable(fmt::format("Script: {}", script.string())) << '\n'
            << printable(fmt::format("Log: {}", log.string())) << '\n';
  if (!given.wait) {
    Command later{"hwlimits", "fleet", given.job.folder};
    if (given.job.spec) append(later, Command{"--spec", *given.job.spec});
    std::cerr << printable("When it has run: " + shell_line(later)) << '\n';
    return exit_status::done;
  }
  follow_job(submitted, log);
  if (stop_signal() != 0) {
    std::cerr << printable(fmt::format("Job {0} goes on; `{1} {0}` stops it.", job,
                                       shell_line(submitted.command("scancel"))))
              << '\n';
    return exit_status::done;
  }
  if (std::error_code error; !std::filesystem::exists(job_record_file(folder, job), error))
    throw Error(
        "job {} ended before it measured anything; see {}, and check that the nodes can reach this folder and {}",
        job, log.string(), own_executable().string());
  return print_fleet_verdict(given.job.folder, request.spec, given.format);
}

void declare_job(CommandLine& line, SlurmRequest& job) {
  job.run.options.directory.clear();
  line.value("-o,--output", "DIR", "A folder that all nodes share; results already in it are kept", job.folder)
      .required();
  line.repeated("--measure", "WHAT", "Topics or benchmarks for each node; by default cpu, memory, disk and gpu",
                job.run.what)
      .comma_separated();
  declare_measuring(line, job.run, "Each node's scratch folder; by default a local one");
  line.quantity("--link-budget", "TIME",
                "Past this, links are only sampled; 0s measures nothing between nodes (default 5min)",
                unit::seconds, 0, job.link_budget);
  line.quantity("--link-timeout", "TIME", "How long a link may be silent before it counts as hung (default 60s)",
                unit::seconds, 1, job.link_timeout);
  line.value("--shared-dir", "DIR", "Measure the shared file system, in a new folder within this one",
             job.shared_dir);
  job.run.options.declare_shared_size(line);
  line.flag("--no-flood", "Do not flood the fabric, since other jobs are using it", job.spares_fabric);
  line.value("--spec", "SPEC", "The verdict also holds every node and link to this spec", job.spec);
}

Action declare_slurm_stage(CommandLine& line) {
  const auto stage = std::make_shared<std::string>();
  const auto job = std::make_shared<SlurmRequest>();
  line.value("STAGE", "", "", *stage)
      .required()
      .one_of({"nodes", "links", "collectives", "load", "shared-disk", "suspects", "node", "node-again", "ports"});
  declare_job(line, *job);
  return [=](const Invocation& invocation) {
    catch_stop_signals();
    job->run.tool = invocation.tool;
    const std::map<std::string, void (*)(RunningJob&)> on_first_node{
        {"nodes", measure_nodes}, {"links", measure_all_links},         {"collectives", measure_gpu_collectives},
        {"load", measure_load},   {"shared-disk", measure_shared_disk}, {"suspects", measure_suspects}};
    if (on_first_node.contains(*stage)) {
      RunningJob running(*job);
      on_first_node.at (*stage)(running);
    }
    if (*stage == "ports") std::cout << port_readings_here();
    if (*stage == "node" || *stage == "node-again") measure_node(*job, *stage == "node-again");
    return exit_status::done;
  };
}

Action declare_slurm(CommandLine& line) {
  const auto given = std::make_shared<SlurmArguments>();
  declare_job(line, given->job);
  const Flag wait = line.flag("--wait", "Follow the job, and end with the fleet's verdict", given->wait);
  line.flag("--dry-run", "Print the job script and submit nothing", given->job.run.dry_run);
  declare_formats(line, given->format, {{Format::json, "Print the verdict as JSON"}}).front().needs(wait);
  return [given](const Invocation& invocation) {
    given->job.sbatch_arguments = invocation.passed_on;
    return submit_and_follow(*given);
  };
}

}  // namespace

/// What the job script calls.
const Subcommand slurm_stage_command{"slurm-stage", declare_slurm_stage};
const Subcommand slurm_command{"slurm", declare_slurm,
                               "Submit a job that measures every node and link; sbatch's options follow --",
                               "-o accept --wait -- -N 500 -p batch", "sbatch's options"};

}  // namespace hwlimits
