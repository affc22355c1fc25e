#include <gtest/gtest.h>

#include <set>

#include "cluster/job_script.hpp"
#include "cluster/node.hpp"
#include "cluster/stages.hpp"
#include "cluster/transcript.hpp"

namespace hwlimits {
namespace {

using Lines = std::vector<std::string>;

TEST(JobScript, AsksForWholeNodesUnlessTheUserSaysOtherwiseAndAllowsForTheLinks) {
  SlurmRequest request;
  const auto has_line = [&](const char* line) {
    return contains(split(job_script(request, "/a b/hwlimits"), '\n'), line);
  };
  EXPECT_TRUE(has_line("#SBATCH --exclusive") && has_line("#SBATCH --mem=0") && has_line("#SBATCH --time=30"));
  EXPECT_TRUE(has_line("hwlimits='/a b/hwlimits'"));
  request.sbatch_arguments = {"--oversubscribe", "--mem-per-cpu=1G"};
  request.link_budget = 3600;
  EXPECT_FALSE(has_line("#SBATCH --exclusive") || has_line("#SBATCH --mem=0"));
  EXPECT_TRUE(has_line("#SBATCH --time=140"));
}

TEST(Transcript, KeepsALineThatOvertookAGreeting) {
  Transcript transcript;
  EXPECT_FALSE(transcript.read({"srun: a remark"}));
  EXPECT_TRUE(transcript.read({"1: hwlimits-link hello 1 a", "hwlimits-link done 1 0 1 2 3 4 5 6 7 8 9"}));
  EXPECT_TRUE(transcript.take_outcomes().empty());
  transcript.read({"hwlimits-link hello 0 b"});
  const auto outcomes = transcript.take_outcomes();
  ASSERT_EQ(outcomes.size(), 1);
  EXPECT_EQ(outcomes[0].pair, NodePair("a", "b"));
  EXPECT_EQ(outcomes[0].figures, (LinkFigures{{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}}}));
  EXPECT_EQ(transcript.nodes(), (Lines{"b", "a"}));
}

TEST(Transcript, ACutLineGivesNoFigureAndAChangedMessageIsAnOutcome) {
  Transcript transcript;
  transcript.read({"hwlimits-link hello 0 a", "hwlimits-link hello 1 b", "hwlimits-link done 0 1 1 2 3 4"});
  EXPECT_TRUE(transcript.take_outcomes().empty());
  transcript.read({"hwlimits-link changed 0 1"});
  EXPECT_FALSE(transcript.take_outcomes().at(0).figures);
}

TEST(Transcript, ARankThatWaitsForABusyPartnerIsNotAtWorkOnThatLink) {
  Transcript transcript;
  transcript.read({"hwlimits-link hello 0 a", "hwlimits-link hello 1 b", "hwlimits-link hello 2 c",
                   "hwlimits-link begin 1 2", "hwlimits-link begin 2 1", "hwlimits-link begin 0 1"});
  EXPECT_EQ(transcript.last_pairs(), std::vector{NodePair("b", "c")});
}

TEST(Links, OnlyTheMissingOnesAreMeasuredAndEachRoundTakesEveryNode) {
  const Lines nodes{"a", "b", "c", "d"};
  Fleet fleet;
  std::set<std::string> seen;
  for (const auto& [first, second] : unmeasured_pairs(fleet, nodes, 1))
    EXPECT_TRUE(seen.insert(first).second && seen.insert(second).second);
  EXPECT_EQ(seen.size(), 4);

  Result earlier;
  earlier.metrics = link_metrics("node:c", "node:a", {}, "cross-node");
  fleet.add(earlier);
  const auto pairs = unmeasured_pairs(fleet, nodes, 9);
  EXPECT_EQ(pairs.size(), 5);
  EXPECT_FALSE(contains(pairs, NodePair("a", "c")));
}

TEST(Node, APartialShareNamesWhatIsShort) {
  std::map<std::string, std::int64_t> granted{{"SLURM_CPUS_ON_NODE", 62}, {"SLURM_GPUS_ON_NODE", 4}};
  const auto share = [&] {
    return partial_share("NodeName=n CPUEfctv=62 CPUTot=64 Gres=gpu:a100:4(S:0-1) RealMemory=1000 MemSpecLimit=100",
                         [&](const char* name) { return granted[name]; });
  };
  EXPECT_EQ(share(), "");
  granted = {{"SLURM_CPUS_ON_NODE", 8}, {"SLURM_MEM_PER_CPU", 10}, {"SLURM_GPUS_ON_NODE", 1}};
  EXPECT_EQ(share(), "8 of 62 CPUs and 80 of 900 MiB of memory and 1 of 4 GPUs");
}

TEST(Node, AResumedRunRepeatsWhatFailedOrHadTooFewPasses) {
  RunPlan plan;
  plan.inventory.facts = {{"new", host, 1}};
  for (const char* id : {"done", "brief", "failed", "untried"}) {
    Step& step = plan.steps.emplace_back(Step{{}, host, {}});
    step.entry.description.id = id;
    step.entry.description.plan.passes = 5;
  }
  Result earlier;
  earlier.benchmarks = {{.id = "done", .on = host, .passes = 3},
                        {.id = "brief", .on = host, .passes = 2},
                        {.id = "failed", .on = host, .status = Status::failed}};
  for (const char* id : {"done", "brief"})
    earlier.metrics.push_back({.id = id, .on = host, .figure = {}, .unit = "s", .benchmark = id});
  resume_from(earlier, plan);

  Lines left;
  for (const auto& step : plan.steps) left.push_back(step.title());
  EXPECT_EQ(left, (Lines{"brief", "failed", "untried"}));
  ASSERT_EQ(plan.inventory.metrics.size(), 1);
  EXPECT_EQ(plan.inventory.metrics[0].id, "done");
  EXPECT_NE(plan.inventory.fact("new"), nullptr);
}

}  // namespace
}  // namespace hwlimits
