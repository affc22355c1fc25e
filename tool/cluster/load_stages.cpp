// The two stages with several ranks on each node: the fabric under load, and the shared file system. Each is one
// launch, which gives every node figures of its own, and then figures of all at once.
#include "cluster/fabric_files.hpp"
#include "cluster/stages.hpp"
#include "machine/programs.hpp"
#include "protocol/link_report.hpp"
#include "runner/catalog.hpp"

namespace hwlimits {
namespace {

/// A node of today has up to eight adapters, and eight ranks fill one.
constexpr std::size_t most_ranks_per_node = 8;

struct LoadTest {
  std::string benchmark;
  const char* title;
  const MetricSpec& of_each_node;
  const MetricSpec& of_all;
};

LoadTest fabric_load() {
  return {load_benchmark, "The fabric under load", mpi_metric::node_bandwidth, mpi_metric::congested_latency};
}

LoadTest shared_disk() {
  return {shared_disk_benchmark, "The shared file system", mpi_metric::shared_write, mpi_metric::shared_write};
}

/// The job's own folder on the shared file system. The ranks tidy up after themselves, unless they are killed.
class JobScratch {
 public:
  explicit JobScratch(const Path& shared)
      : path_(shared / fmt::format("hwlimits-scratch-job-{}", environment("SLURM_JOB_ID"))) {
    if (std::error_code error; !std::filesystem::create_directory(path_, error))
      throw Skip("cannot make a folder in --shared-dir: {}", error ? error.message() : "its name is taken");
  }
  JobScratch(const JobScratch&) = delete;
  JobScratch& operator=(const JobScratch&) = delete;
  ~JobScratch() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const Path& path() const { return path_; }

 private:
  Path path_;
};

std::size_t ranks_per_node(const Fleet& fleet, const std::vector<std::string>& nodes) {
  double ranks = most_ranks_per_node;
  for (const auto& node : nodes)
    ranks = std::min(ranks, fleet.result_of(node).fact_number("cpu.cores").value_or(1));
  // A job that shares its nodes may see more cores than it has.
  for (const auto& count : split(environment("SLURM_JOB_CPUS_PER_NODE"), ','))
    ranks = std::min(ranks, static_cast<double>(leading_integer(count).value_or(1)));
  return static_cast<std::size_t>(std::max(1.0, ranks));
}

/// Throws Skip, WrongOutput or Error.
void launch(RunningJob& job, const LoadTest& test, const std::vector<std::string>& nodes, bool with_all) {
  const SlurmRequest& request = job.request;
  const Path binary = benchmark_binary(test.benchmark);
  if (!program_exists(binary)) throw Skip("this hwlimits was built without MPI");
  if (nodes.size() < 2) throw Skip("it needs two nodes that MPI can join");
  const std::size_t per_node = ranks_per_node(job.fleet(), nodes);
  Options options = request.run.options;
  std::optional<JobScratch> scratch;
  if (test.benchmark == shared_disk_benchmark) scratch.emplace(request.shared_dir.value_or(""));
  options.directory = scratch ? scratch->path() : "/";
  Command command = launcher_on(nodes, request.run.launcher, StepGpus::none, per_node);
  append(command, Command{binary, "--result"});
  append(command, options.flags());
  if (!with_all) command.push_back(fmt::format("--benchmark_filter=^{}/", nodes_experiment));
  log_stage(fmt::format("{}: {}", test.title, counted(nodes.size(), "node")));
  const auto outcomes = run_together({command}, scratch ? shared_disk_timeout(request) : load_timeout(request));
  if (stop_signal() != 0) return;

  const Result result = result_of_ranks(outcomes.front(), test.benchmark);
  FabricFiles files(request);
  for (const auto& metric : result.metrics) files.add(metric);
  for (const auto& curve : result.curves) files.add(curve);
  for (const auto& gap : result.unmeasured) files.add(gap);
  files.save();
  for (const auto& gap : result.unmeasured) {
    // Only the knee may be absent from a sound run.
    if (gap.on == host && gap.id != mpi_metric::shared_knee.id) throw Skip("{}", gap.reason);
  }
}

void run_test(RunningJob& job, const LoadTest& test, const std::vector<std::string>& nodes, bool with_all) {
  try {
    launch(job, test, nodes, with_all);
  } catch (const WrongOutput& error) {
    job.add_wrong_output(fmt::format("{} gave wrong data {}.", test.title, error.what()));
  } catch (const Error& error) {
    const std::string gap = fmt::format("{} was not measured: {}", test.title, error.what());
    // Nobody asked for the fabric's load, so what cannot run here leaves the verdict as it is.
    const bool is_excused = test.benchmark == load_benchmark && dynamic_cast<const Skip*>(&error) != nullptr;
    is_excused ? job.add_note(gap + ".") : job.add_doubt(test.of_all, gap);
  }
}

/// Measures what the folder lacks, and again what it blames, so that a repair shows.
void measure_what_is_due(RunningJob& job, const LoadTest& test, const std::vector<std::string>& nodes,
                         bool wants_all) {
  const FleetVerdict verdict = job.verdict();
  const Fleet& fleet = job.fleet();
  const bool is_any_due = std::ranges::any_of(nodes, [&](const std::string& node) {
    return !fleet.has_extra(node, test.of_each_node.id) || verdict.bad_nodes.contains(node);
  });
  // The latest figure counts, so a job on a few nodes must not outdate that of all.
  const auto earlier = fleet.whole.find(test.of_all.id);
  const bool is_as_wide = earlier != fleet.whole.end() &&
                          number_in(earlier->second.conditions, "nodes") <= static_cast<double>(nodes.size());
  const bool with_all =
      wants_all && (earlier == fleet.whole.end() || (is_as_wide && (is_any_due || !verdict.bad_paths.empty())));
  if (is_any_due || with_all) run_test(job, test, nodes, with_all);
}

}  // namespace

void measure_load(RunningJob& job) {
  if (!(job.request.link_budget > 0) || job.fleet().links.empty()) return;
  const auto nodes = job.reachable();
  const bool floods = !job.request.spares_fabric && nodes.size() >= 4;
  if (!floods && !job.fleet().whole.contains(mpi_metric::congested_latency.id))
    job.add_note(fmt::format("Latency in a flood was not measured, since {}.",
                             job.request.spares_fabric ? "--no-flood was given" : "that takes four nodes"));
  if (nodes.size() >= 2) measure_what_is_due(job, fabric_load(), nodes, floods);
}

void measure_shared_disk(RunningJob& job) {
  if (job.request.shared_dir) return measure_what_is_due(job, shared_disk(), job.reachable(), true);
  if (!job.fleet().whole.contains(mpi_metric::shared_write.id))
    job.add_note("The shared file system was not measured; name a folder on it with --shared-dir.");
}

void repeat_for_each_node(RunningJob& job, const std::string& benchmark) {
  // All take part, since a node's figure depends on how many work beside it.
  if (benchmark == load_benchmark && job.request.link_budget > 0)
    run_test(job, fabric_load(), job.reachable(), false);
  if (benchmark == shared_disk_benchmark && job.request.shared_dir)
    run_test(job, shared_disk(), job.reachable(), false);
}

}  // namespace hwlimits
