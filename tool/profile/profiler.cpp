#include "profile/profiler.hpp"

#include <csignal>
#include <iostream>

#include "judge/facts.hpp"
#include "judge/profile/limits.hpp"
#include "machine/process.hpp"
#include "machine/topology.hpp"
#include "profile/needed_limits.hpp"
#include "profile/watch.hpp"
#include "runner/inventory.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hwlimits::profiling {
namespace {

Launch launch_at(int threads, const std::vector<std::string>& command, const Topology& topology) {
  if (threads == 0) return {command};
  Launch launch{.command = {},
                .variables = {{"OMP_NUM_THREADS", std::to_string(threads)}},
                .cpus = ids_of(first_of(topology.cpus, std::min<std::size_t>(threads, topology.cpus.size())))};
  for (const auto& word : command) launch.command.push_back(replaced(word, "{threads}", std::to_string(threads)));
  return launch;
}

Watched watch_at(int threads, const std::vector<std::string>& command, const Topology& topology) {
  if (threads > 0) std::cerr << "Running with " << counted(threads, "thread") << '\n';
  Watched watched = watch(launch_at(threads, command, topology));
  const auto within_count = [&](const Cpus& cpus) {
    const int size = static_cast<int>(cpus.size());
    return threads > 0 ? std::min(threads, size) : size;
  };
  watched.run.thread_count = threads;
  watched.run.cpus = within_count(topology.busy_threads());
  watched.run.cores = within_count(topology.busy_cores());
  return watched;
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

Profile make_profile(const ProfileRequest& request, const std::function<void(const Profile&)>& save) {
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

  const InputMark input;
  if (counts.size() > 1 && !input.can_repeat())
    profile.remarks.emplace_back(
        "Standard input is a pipe, so whatever one run read of it, the later ones lacked.");
  int signal = 0;
  for (const int threads : counts) {
    if (stop_signal() != 0) break;
    if (threads != counts.front()) input.rewind();
    const bool lacks_input = !profile.runs.empty() && input.is_used_up();
    const Watched watched = watch_at(threads, request.command, topology);
    profile.runs.push_back(watched.run);
    profile.runs.back().is_partial |= lacks_input;
    signal = watched.stop_signal;
    if (signal != 0 || watched.run.exit_status != 0) break;
  }
  // Ctrl-C is how a server's profile ends. Whoever sends another signal wants the machine back.
  const bool may_linger = stop_signal() == 0 && (signal == 0 || signal == SIGINT);
  if (request.machine || !may_linger) return profile;
  save(profile);
  measure_used_limits(request.measuring, profile);
  return profile;
}

}  // namespace hwlimits::profiling
