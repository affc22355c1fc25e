// Writes the job script, submits it and follows it. slurm_job.cpp is what the script runs.
#include <cmath>
#include <iostream>

#include "cli/catalog.hpp"
#include "cli/fleet_folder.hpp"
#include "cli/slurm_job.hpp"
#include "machine/process.hpp"
#include "support/error.hpp"

namespace hwlimits {
namespace {

bool user_sets(const SlurmRequest& request, std::initializer_list<const char*> prefixes) {
  return std::any_of(request.sbatch_arguments.begin(), request.sbatch_arguments.end(),
                     [&](const std::string& word) {
                       return std::any_of(prefixes.begin(), prefixes.end(),
                                          [&](const char* prefix) { return word.starts_with(prefix); });
                     });
}

/// Two runs on each node and two over the links, with room to spare.
int minutes_for(const SlurmRequest& request) {
  return (request.run.options.effort == Effort::full ? 50 : 20) +
         static_cast<int>(std::ceil(2 * request.link_budget / 60));
}

/// Paths stand only in shell variables: #SBATCH lines have no quoting that holds for every name.
std::string job_script(const SlurmRequest& request) {
  std::string whole_nodes;
  if (!user_sets(request, {"--oversubscribe", "-s"})) whole_nodes += "#SBATCH --exclusive\n";
  if (!user_sets(request, {"--mem=", "--mem-per-"})) whole_nodes += "#SBATCH --mem=0\n";
  return fmt::format(
      R"(#!/bin/bash
# Measures every node of this job and the links between them. `hwlimits fleet` judges the folder at any time.
# Options on sbatch's command line override the lines below. This job's: {arguments}
#SBATCH --job-name=hwlimits
#SBATCH --ntasks-per-node=1
{whole_nodes}#SBATCH --time={minutes}
#SBATCH --no-kill
#SBATCH --no-requeue
#SBATCH --output=/dev/null

hwlimits={program}
folder={folder}
options=({options})

mkdir -p -- "$folder/jobs" && exec >>"$folder/jobs/job-$SLURM_JOB_ID.log" 2>&1 || exit 4

# All nodes at once, a result each. What the folder already holds is kept.
"$hwlimits" slurm-stage nodes -o "$folder" "${{options[@]}}" || exit
# Links, in rounds of disjoint pairs. Past {budget:g} s the pairs so far stand as a sample.
"$hwlimits" slurm-stage links -o "$folder" "${{options[@]}}" || exit
# Whatever looks slow is measured again before it is blamed.
"$hwlimits" slurm-stage suspects -o "$folder" "${{options[@]}}" || exit

"$hwlimits" fleet "$folder" || true
)",
      fmt::arg("arguments",
               request.sbatch_arguments.empty() ? "none" : printable(shell_line(request.sbatch_arguments))),
      fmt::arg("whole_nodes", whole_nodes), fmt::arg("minutes", minutes_for(request)),
      fmt::arg("program", shell_line({own_executable()})), fmt::arg("folder", shell_line({request.folder})),
      fmt::arg("options", shell_line(stage_options(request))), fmt::arg("budget", request.link_budget));
}

std::string submit(const SlurmRequest& request, const Path& script) {
  Command command{"sbatch", "--parsable"};
  append(command, request.sbatch_arguments);
  command.push_back(script);
  const Outcome outcome = Child(command).finish(600);
  const auto lines = split(outcome.output, '\n');
  if (outcome.succeeded() && !lines.empty() && leading_integer(split(lines.back(), ' ').back())) {
    std::cerr << outcome.errors;
    return std::to_string(*leading_integer(split(lines.back(), ' ').back()));
  }
  const std::string said = join(split(replaced(outcome.errors, "sbatch: error: ", ""), '\n'), "; ");
  throw Error("sbatch {} the job: {}; check the options after --",
              outcome.succeeded() ? "gave no id for" : "rejected", said.empty() ? outcome.describe() : said);
}

/// Empty once the job has ended.
std::string state_of(const std::string& job) {
  for (int attempt = 0; stop_signal() == 0; ++attempt) {
    const Outcome outcome = Child({"squeue", "--noheader", "--jobs=" + job, "--format=%T (%r)"}).finish(120);
    // A dead node holds a job in this state for minutes after its script has ended.
    if (outcome.output.starts_with("COMPLETING")) break;
    if (outcome.succeeded()) return replaced(trim(outcome.output), " (None)", "");
    if (outcome.errors.find("Invalid job id") != std::string::npos) break;
    // A busy controller drops a request now and then.
    if (attempt == 20)
      throw Error("cannot follow job {}: squeue {}; run `hwlimits fleet` when it has ended", job,
                  outcome.describe());
    sleep_for(3);
  }
  return {};
}

void follow(const std::string& job, const Path& log) {
  std::string last_state;
  std::size_t shown = 0;
  for (double pause = 0.5; stop_signal() == 0; pause = std::min(15.0, pause * 1.05)) {
    const std::string state = state_of(job);
    if (!state.empty() && state != last_state) std::cerr << "Job " << job << ": " << printable(state) << '\n';
    last_state = state;
    const auto lines = split(read_setting(log), '\n');
    for (; shown < lines.size(); ++shown) {
      if (lines[shown].starts_with(stage_lead)) std::cerr << printable(lines[shown]) << '\n';
    }
    if (state.empty()) return;
    sleep_for(pause);
  }
}

}  // namespace

int slurm_command(const SlurmRequest& given, Format format) {
  if (given.folder.empty()) throw BadInput("-o: the folder's name is empty");
  SlurmRequest request = given;
  request.folder = std::filesystem::absolute(given.folder).lexically_normal();
  benchmarks_to_run(request.run.what, request.run.options);
  if (request.run.launcher) shell_words(*request.run.launcher);
  if (request.run.dry_run) {
    std::cout << job_script(request);
    return exit_status::done;
  }
  if (!program_exists("sbatch"))
    throw Error("sbatch is not on PATH; run this on a login node of the cluster, or see the script with --dry-run");
  catch_stop_signals();
  const FleetFolder folder{request.folder};
  make_folder(folder.jobs());
  const Path script = create_new_file(folder.jobs() / "script", ".sh", job_script(request));
  const std::string job = submit(request, script);
  const Path log = folder.jobs() / fmt::format("job-{}.log", job);
  // With --json the verdict is all of the output.
  (format == Format::json && request.wait ? std::cerr : std::cout) << job << std::endl;
  std::cerr << printable(fmt::format("Script: {}", script.string())) << '\n'
            << printable(fmt::format("Log: {}", log.string())) << '\n';
  if (!request.wait) {
    std::cerr << printable("When it has run: " + shell_line({"hwlimits", "fleet", given.folder})) << '\n';
    return exit_status::done;
  }
  follow(job, log);
  if (stop_signal() != 0) {
    std::cerr << fmt::format("Job {0} goes on; `scancel {0}` stops it.\n", job);
    return exit_status::done;
  }
  if (std::error_code error; !std::filesystem::exists(job_record_file(folder, job), error))
    throw Error(
        "job {} ended before it measured anything; see {}, and check that the nodes can reach this folder and {}",
        job, log.string(), own_executable().string());
  return fleet_command(given.folder, {}, format);
}

}  // namespace hwlimits
