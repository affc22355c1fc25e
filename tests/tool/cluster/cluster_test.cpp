#include <gtest/gtest.h>

#include <array>
#include <set>

#include "cluster/job_script.hpp"
#include "cluster/node.hpp"
#include "cluster/port_readings.hpp"
#include "cluster/stages.hpp"
#include "cluster/transcript.hpp"
#include "machine/network.hpp"
#include "machine/quota.hpp"

namespace hwlimits {
namespace {

using Lines = std::vector<std::string>;

TEST(JobScript, AsksForWholeNodesUnlessTheUserSaysOtherwise) {
  SlurmRequest request;
  const auto has_line = [&](const char* line) {
    return contains(split(job_script(request, "/a b/hwlimits"), '\n'), line);
  };
  EXPECT_TRUE(has_line("#SBATCH --exclusive") && has_line("#SBATCH --mem=0"));
  EXPECT_TRUE(has_line("hwlimits='/a b/hwlimits'"));
  request.sbatch_arguments = {"--oversubscribe", "--mem-per-cpu=1G"};
  EXPECT_FALSE(has_line("#SBATCH --exclusive") || has_line("#SBATCH --mem=0"));
}

Lines of_fabric(const std::vector<NetworkPort>& ports) {
  Lines names;
  for (const auto& port : fabric_ports(ports)) names.push_back(port.device);
  return names;
}

TEST(FabricPorts, LeaveOutManagementButNotAPortThatFellToHalfItsRate) {
  const NetworkPort management{"bnxt_re0", 1, true, "Ethernet", 25e9 / 8};
  const NetworkPort plain{"eth0", 0, true, "Ethernet", 100e9};
  EXPECT_EQ(of_fabric({{"mlx5_0", 1, true, "Ethernet", 25e9}, {"mlx5_1", 1, true, "InfiniBand", 25e9}, plain}),
            Lines{"mlx5_1"});
  EXPECT_EQ(of_fabric({management, {"mlx5_0", 1, true, "Ethernet", 25e9}, {"mlx5_1", 1, true, "Ethernet", 12.5e9}}),
            (Lines{"mlx5_0", "mlx5_1"}));
  EXPECT_EQ(of_fabric({{"efa_0", 1, true, "Unspecified"}, {"efa_1", 1, true, "Unspecified"}, plain}),
            (Lines{"efa_0", "efa_1"}));
  EXPECT_EQ(of_fabric({{"mlx5_0", 1, false, "InfiniBand"}, plain, {"eth1", 0, true, "Ethernet", 50e9}}),
            Lines{"eth0"});
}

TEST(FabricPorts, CountersThatComeLateAreWaitedFor) {
  int readings = 0;
  EXPECT_TRUE(once_counters_are_current([&] { return ++readings == 3; }));
}

TEST(Quota, LustresSoftLimitCountsAndNoLimitIsNone) {
  const Room room = room_in_lustre_quota("/scratch/a very/long path\n    1000*  4000  8000  6d  30  0  100  -\n");
  EXPECT_EQ(std::pair(room.bytes, room.files), std::pair(3000 * KiB, std::uint64_t{70}));
  EXPECT_EQ(room_in_lustre_quota("/fs 9 0 0 - 1 0 0 -\nuid 7 is using default block quota setting\n").bytes,
            UINT64_MAX);
  EXPECT_EQ(room_in_lustre_quota("/fs 9000 4000 0 - 1 0 0 -").bytes, 0U);
  EXPECT_EQ(room_in_lustre_quota("").bytes, UINT64_MAX);
}

std::int64_t minutes_asked(const SlurmRequest& request) {
  const std::string script = job_script(request, "hwlimits");
  constexpr std::string_view lead = "--time=";
  return *leading_integer(script.substr(script.find(lead) + lead.size()));
}

TEST(JobScript, AsksForTimeToOutlastEveryDeadline) {
  SlurmRequest request;
  const auto usual = minutes_asked(request);
  EXPECT_GT(60.0 * static_cast<double>(usual), 3 * node_timeout(request) + 3 * request.link_budget);
  request.run.options.sustain = 1200;
  EXPECT_GE(minutes_asked(request), usual + 2 * 2 * 20);
  request.run.options.sustain.reset();
  request.run.timeout = 3600;
  EXPECT_GE(minutes_asked(request), usual + 2 * 60);
  request.run.timeout.reset();
  request.link_budget += 3600;
  EXPECT_GE(minutes_asked(request), usual + 3 * 60);
}

TEST(Launcher, EachMpiLibraryGetsItsOwnPlugin) {
  const std::string listed = "none\npmi2\npmix\ncray_shasta";
  EXPECT_EQ(mpi_plugin_for("Open MPI v4.1.4, package: Debian", listed), "pmix");
  EXPECT_EQ(mpi_plugin_for("MPICH Version: 4.0.2", listed), "pmi2");
  EXPECT_EQ(mpi_plugin_for("MPICH Version: 4.2.0\nMPICH configure: --with-pmix=/usr", listed), "pmix");
  EXPECT_EQ(mpi_plugin_for("Intel(R) MPI Library 2021.9 for Linux* OS", listed), "pmi2");
  EXPECT_EQ(mpi_plugin_for("MPI VERSION    : CRAY MPICH version 8.1.28", listed), "");
  EXPECT_EQ(mpi_plugin_for("Open MPI v4.1.4", "none\npmi2"), "");
}

TEST(Allocation, CountsEachNodesGpusOfEveryType) {
  const auto gpus = gpus_by_node(
      "JobId=7\n   NumNodes=4\n   JOB_GRES=gpu:11\n     Nodes=n[1-2] CPU_IDs=0-63 Mem=0 "
      "GRES=gpu:a100:4(IDX:0,2-4)\n"
      "     Nodes=n3 CPU_IDs=0-63 Mem=0 GRES=gpu:a40:1(IDX:0),gpu:t4:2(IDX:1-2),nic:8\n     Nodes=n4 CPU_IDs=0 "
      "Mem=0 GRES=");
  EXPECT_EQ(gpus, (std::map<std::string, std::int64_t>{{"n1", 4}, {"n2", 4}, {"n3", 3}, {"n4", 0}}));
}

TEST(Ports, OnlyWhatRoseDuringTheTestCounts) {
  const auto rises = error_rises(
      port_readings_in(
          "0: hwlimits-port a mlx5_0:1 1 1e10 link_downed 7 symbol_error 900\nhwlimits-port a eth0 0 0 x 1"),
      port_readings_in(
          "hwlimits-port a mlx5_0:1 1 1e10 link_downed 9 symbol_error 0\nhwlimits-port a eth0 0 0 x 5"));
  ASSERT_EQ(rises.size(), 1);
  EXPECT_EQ(rises[0].on, Place("node:a/port:mlx5_0:1"));
  EXPECT_EQ(rises[0].conditions, (Fields{{"link_downed", 2}}));
}

TEST(Node, LikeNodesAreConfiguredAlikeDespiteTheirLastDigits) {
  EXPECT_EQ(configured_hardware("CPUTot=64 RealMemory=515690 Gres=gpu:a100:4(S:0-1)"), "64 CPUs, 500 GiB, 4 GPUs");
  EXPECT_EQ(configured_hardware("CPUTot=64 RealMemory=515733 Gres=gpu:4"), "64 CPUs, 500 GiB, 4 GPUs");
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
  for (const auto& [first, second] : pairs_to_measure(fleet, {}, nodes, 1))
    EXPECT_TRUE(seen.insert(first).second && seen.insert(second).second);
  EXPECT_EQ(seen.size(), 4);

  Result earlier;
  earlier.metrics = link_metrics(Place("node:c"), Place("node:a"), {}, "cross-node");
  fleet.add(earlier);
  const auto pairs = pairs_to_measure(fleet, {}, nodes, 9);
  EXPECT_EQ(pairs.size(), 5);
  EXPECT_FALSE(contains(pairs, NodePair("a", "c")));

  std::array<FleetVerdict, 4> faults;
  faults[0].blame("c", {"mpi.link.latency", "Its links are slow."});
  faults[1].bad_links.push_back({{"c", "a"}});
  faults[2].bad_paths.emplace_back("The uplinks are slow.");
  faults[3].blame("b", {"mpi.link.latency", "It is no end of that link."});
  for (const auto& verdict : faults)
    EXPECT_EQ(pairs_to_measure(fleet, verdict, nodes, 9).size(), &verdict == &faults.back() ? 5 : 6);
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
  plan.inventory.facts = {{"cpu.microcode", host, 1}};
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
  EXPECT_NE(plan.inventory.fact("cpu.microcode"), nullptr);
}

}  // namespace
}  // namespace hwlimits
