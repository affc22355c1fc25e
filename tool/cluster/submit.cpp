#include "cluster/submit.hpp"

#include <iostream>

namespace hwlimits {
namespace {

/// Empty once the job has ended.
std::string state_of(const SubmittedJob& job) {
  // These filter even the answer for one job.
  Command command = without_variables("SQUEUE_.*");
  append(command, job.command("squeue"));
  append(command, Command{"--noheader", "--jobs=" + job.id, "--format=%T (%r)"});
  for (int attempt = 0; stop_signal() == 0; ++attempt) {
    const Outcome outcome = Child(command).finish(120);
    auto lines = split(outcome.output, '\n');
    std::erase_if(lines, [](const std::string& line) { return line.starts_with("CLUSTER:"); });
    const std::string state = join(lines, " ");
    // A dead node holds a job in this state for minutes after its script has ended.
    if (state.starts_with("COMPLETING")) break;
    if (outcome.succeeded()) return replaced(state, " (None)", "");
    if (outcome.errors.find("Invalid job id") != std::string::npos) break;
    // A busy controller drops a request now and then.
    if (attempt == 20)
      throw Error("cannot follow job {}: squeue {}; run `hwlimits fleet` when it has ended", job.id,
                  outcome.describe());
    sleep_for(3);
  }
  return {};
}

}  // namespace

SubmittedJob submit_job(const SlurmRequest& request, const Path& script) {
  // The job that this runs in, such as a notebook's, would hand its memory, CPUs and GPUs on to every step.
  Command command = without_variables(
      "SLURM_(?!CONF|CLUSTERS$|JWT$|ACCOUNT$|MPI_TYPE$|NETWORK$|PMIX?_|ROOT$|HOME$).*|SRUN_CPUS_PER_TASK");
  if (!environment("SLURM_JOB_ID").empty())
    append(command, without_variables("(CUDA|ROCR|HIP)_VISIBLE_DEVICES|GPU_DEVICE_ORDINAL|PMI_.*|PMIX_(?!MCA_).*"));
  // A site's defaults outrank the script's lines. Those for the account, the partition and their like stay.
  append(command,
         without_variables("SBATCH_(MEM_PER_.*|TIMELIMIT|EXCLUSIVE|OVERCOMMIT|JOB_NAME|OUTPUT|ERROR|REQUEUE|"
                           "NO_KILL|WAIT|ARRAY_INX|EXPORT|HINT|THREADS_PER_CORE)"));
  append(command, Command{"sbatch", "--parsable"});
  append(command, request.sbatch_arguments);
  command.push_back(script);
  const Outcome outcome = Child(command).finish(600);
  const auto lines = split(outcome.output, '\n');
  // "ID" or "ID;CLUSTER", after whatever a site's wrapper prints.
  const std::string last = lines.empty() ? "" : split(lines.back(), ' ').back();
  if (const auto id = leading_integer(last); id && outcome.succeeded()) {
    std::cerr << outcome.errors;
    const auto parts = split(last, ';');
    return {std::to_string(*id), parts.size() > 1 ? parts.back() : ""};
  }
  const std::string said = join(split(replaced(outcome.errors, "sbatch: error: ", ""), '\n'), "; ");
  throw Error("sbatch {} the job: {}; check the options after --",
              outcome.succeeded() ? "gave no id for" : "rejected", said.empty() ? outcome.describe() : said);
}

void follow_job(const SubmittedJob& job, const Path& log) {
  std::string last_state;
  std::size_t shown = 0;
  for (double pause = 0.5; stop_signal() == 0; pause = std::min(15.0, pause * 1.05)) {
    const std::string state = state_of(job);
    if (!state.empty() && state != last_state) std::cerr << "Job " << job.id << ": " << printable(state) << '\n';
    last_state = state;
    const auto lines = split(read_setting(log), '\n');
    for (; shown < lines.size(); ++shown) {
      if (lines[shown].starts_with(stage_lead)) std::cerr << printable(lines[shown]) << '\n';
    }
    if (state.empty()) return;
    sleep_for(pause);
  }
}

}  // namespace hwlimits
