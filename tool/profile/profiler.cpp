#include "profile/profiler.hpp"

#include <csignal>
#include <iostream>

#include "judge/facts.hpp"
#include "judge/profile/limits.hpp"
#include "machine/cpu_design.hpp"
#include "machine/process.hpp"
#include "machine/topology.hpp"
#include "profile/needed_limits.hpp"
#include "profile/watch.hpp"
#include "runner/inventory.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hwlimits::profiling {
namespace {

/// Three runs have a middle one. A program that takes over a minute has warmed up within its first run.
constexpr int usual_repeats = 3;
constexpr double longest_repeated_seconds = 60;

Launch launch_at(int threads, const std::vector<std::string>& command, const Topology& topology) {
  if (threads == 0) return {command};
  Launch launch{.command = {},
                .variables = {{"OMP_NUM_THREADS", std::to_string(threads)}},
                .cpus = ids_of(first_of(topology.cpus, std::min<std::size_t>(threads, topology.cpus.size())))};
  for (const auto& word : command) launch.command.push_back(replaced(word, "{threads}", std::to_string(threads)));
  return launch;
}

CacheSizes caches_of(const Topology& topology) {
  const Cpu& first = topology.cpus.front();
  const bool has_l3 = first.caches[2].size > 0;
  return {static_cast<double>(first.caches[has_l3 ? 1 : 0].size), static_cast<double>(first.last_cache().size),
          static_cast<double>(last_cache_total(topology.cpus))};
}

Watched watch_at(int threads, const ProfileRequest& request, const Topology& topology) {
  Watched watched = watch(launch_at(threads, request.command, topology),
                          {caches_of(topology), CpuDesign::of(CpuId::of(topology.cpus.front())).name});
  watched.run.typed_flops = request.flops;
  watched.run.typed_bytes = request.bytes;
  const auto within_count = [&](const Cpus& cpus) {
    const int size = static_cast<int>(cpus.size());
    return threads > 0 ? std::min(threads, size) : size;
  };
  watched.run.thread_count = threads;
  watched.run.cpus = within_count(topology.busy_threads());
  watched.run.cores = within_count(topology.busy_cores());
  return watched;
}

bool is_whole(const Recording& run) { return run.exit_status == 0 && !run.is_partial; }

/// The runs of one count as one: the middle of the whole ones, with the times of them all.
Recording middle_of(std::vector<Recording> runs) {
  if (std::ranges::any_of(runs, is_whole)) std::erase_if(runs, std::not_fn(is_whole));
  std::ranges::sort(runs, {}, [](const Recording& run) { return run.total().seconds; });
  Recording middle = runs[(runs.size() - 1) / 2];
  if (runs.size() == 1) return middle;
  for (const auto& run : runs) middle.repeats.push_back(run.total().seconds);
  return middle;
}

/// The counts take turns, so that a machine's drift falls on them alike. Gives the last run.
Watched run_counts(const std::vector<int>& counts, const ProfileRequest& request, const Topology& topology,
                   Profile& profile) {
  const InputMark input;
  if (counts.size() > 1 && !input.can_repeat())
    profile.remarks.emplace_back(
        "Standard input is a pipe, so whatever one run read of it, the later ones lacked.");
  std::map<int, std::vector<Recording>> runs;
  Watched last;
  const auto run_at = [&](int threads, const std::string& doing) {
    if (stop_signal() != 0) return false;
    if (threads > 0) std::cerr << doing << " with " << counted(threads, "thread") << '\n';
    if (!runs.empty()) input.rewind();
    const bool lacks_input = !runs.empty() && input.is_used_up();
    last = watch_at(threads, request, topology);
    last.run.is_partial |= lacks_input;
    runs[threads].push_back(last.run);
    return last.stop_signal == 0 && last.run.exit_status == 0;
  };
  int rounds = request.repeats.value_or(counts.size() > 1 ? usual_repeats : 1);
  bool goes_on = run_at(counts.front(), rounds > 1 ? "Warming up" : "Running");
  if (input.is_used_up() || (!request.repeats && last.run.total().seconds > longest_repeated_seconds)) rounds = 1;
  if (goes_on && rounds > 1) runs[counts.front()].clear();
  for (int round = 1; round <= rounds; ++round) {
    for (const int threads : counts) {
      if (rounds == 1 && threads == counts.front()) continue;
      goes_on = goes_on && run_at(threads, rounds > 1 ? fmt::format("Run {} of {}", round, rounds) : "Running");
    }
  }
  for (auto& [threads, all] : runs) {
    if (!all.empty()) profile.runs.push_back(middle_of(std::move(all)));
  }
  if (last.run.exit_status != 0 && !profile.runs.empty() && profile.runs.back().exit_status == 0) {
    profile.remarks.push_back(fmt::format("A repeat with {} ended with status {}, and is left out.",
                                          counted(last.run.thread_count, "thread"), last.run.exit_status));
  }
  return last;
}

void remark_on_other_machine(const ProfileRequest& request, const Topology& topology, Profile& profile) {
  const Result here = take_inventory(request.measuring, topology, false);
  for (const FactId id : std::initializer_list<FactId>{"cpu.model", "cpu.design", "cpu.id", "l1.reported_size",
                                                       "l2.reported_size", "cpu.cores"}) {
    if (id != "cpu.cores" && have_same_cpu(profile.machine, here)) continue;
    const std::string there = profile.machine.fact_text(id);
    if (there.empty() || there == here.fact_text(id)) continue;
    profile.remarks.push_back(fmt::format("The limits may be another machine's: {} is {} there, and {} here.", id,
                                          there, here.fact_text(id)));
    return;
  }
}

}  // namespace

Profiled make_profile(const ProfileRequest& request, const std::function<void(const Profile&)>& save) {
  const Topology topology = Topology::detect();
  if (!topology.is_this_machine)
    throw BadInput("HWLOC_XMLFILE or HWLOC_SYNTHETIC describes another machine; unset it");
  const auto counts = request.thread_counts.empty() ? std::vector{0} : request.thread_counts;
  for (const int threads : counts) find_program(launch_at(threads, request.command, topology).command.front());

  const Tool& tool = request.measuring.tool;
  Profile profile{
      .tool = tool, .command = request.command, .machine = new_result("", {tool.version, tool.commit, {}})};
  profile.started = profile.machine.started;
  if (!request.keeps_arguments) profile.leave_out_arguments();
  if (request.machine) {
    profile.machine = limits_in(*request.machine);
    remark_on_other_machine(request, topology, profile);
  } else {
    measure_host_limits(request.measuring, counts.size() > 1, profile);
  }

  const Watched last = run_counts(counts, request, topology, profile);
  // Ctrl-C is how a server's profile ends. Whoever sends another signal wants the machine back.
  const bool may_linger = stop_signal() == 0 && (last.stop_signal == 0 || last.stop_signal == SIGINT);
  if (!request.machine && may_linger) {
    save(profile);
    measure_used_limits(request.measuring, profile);
  }
  return {profile, last.run.exit_status, last.died_of_interrupt};
}

}  // namespace hwlimits::profiling
