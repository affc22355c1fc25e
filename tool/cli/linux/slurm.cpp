#include <iostream>

#include "cli/commands.hpp"
#include "cluster/job_script.hpp"
#include "cluster/node.hpp"
#include "cluster/port_readings.hpp"
#include "cluster/stages.hpp"
#include "cluster/submit.hpp"
#include "machine/programs.hpp"

namespace hwlimits {
namespace {

struct SlurmArguments {
  SlurmRequest job;
  bool wait = false;
  Format format = Format::text;
};

int submit_and_follow(const SlurmArguments& given) {
  if (given.job.folder.empty()) throw BadInput("-o: the folder's name is empty");
  SlurmRequest request = given.job;
  request.folder = std::filesystem::absolute(given.job.folder).lexically_normal();
  benchmarks_to_run(request.run.what, request.run.options);
  if (request.run.launcher) shell_words(*request.run.launcher);
  if (request.run.dry_run) {
    std::cout << job_script(request, own_executable());
    return exit_status::done;
  }
  if (!program_exists("sbatch"))
    throw Error("sbatch is not on PATH; run this on a login node of the cluster, or see the script with --dry-run");
  catch_stop_signals();
  const FleetFolder folder{request.folder};
  make_folder(folder.jobs());
  const Path script = create_new_file(folder.jobs() / "script", ".sh", job_script(request, own_executable()));
  const SubmittedJob submitted = submit_job(request, script);
  const std::string& job = submitted.id;
  const Path log = folder.jobs() / fmt::format("job-{}.log", job);
  // With --json the verdict is all of the output.
  (given.format == Format::json && given.wait ? std::cerr : std::cout) << job << std::endl;
  std::cerr << printable(fmt::format("Script: {}", script.string())) << '\n'
            << printable(fmt::format("Log: {}", log.string())) << '\n';
  if (!given.wait) {
    std::cerr << printable("When it has run: " + shell_line({"hwlimits", "fleet", given.job.folder})) << '\n';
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
  return print_fleet_verdict(given.job.folder, {}, given.format);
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
}

Action declare_slurm_stage(CommandLine& line) {
  const auto stage = std::make_shared<std::string>();
  const auto job = std::make_shared<SlurmRequest>();
  line.value("STAGE", "", "", *stage)
      .required()
      .one_of({"nodes", "links", "collectives", "suspects", "node", "node-again", "ports"});
  declare_job(line, *job);
  return [=](const Invocation& invocation) {
    catch_stop_signals();
    job->run.tool = invocation.tool;
    if (*stage == "nodes") measure_nodes(*job);
    if (*stage == "links") measure_all_links(*job);
    if (*stage == "collectives") measure_gpu_collectives(*job);
    if (*stage == "ports") std::cout << port_readings_here();
    if (*stage == "suspects") measure_suspects(*job);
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
