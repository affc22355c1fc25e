// What the operating system charges a small job: entering the kernel, waking a thread, and starting one. Work that
// is briefer than the last two gains nothing from being handed to another thread.
#include <atomic>
#include <thread>

#include "harness/benchmark.hpp"
#include "harness/team.hpp"
#include "machine/system_calls.hpp"

namespace hwlimits {
namespace {

const Remedy slow_scheduler{
    "Idle cores wake slowly from deep sleep, and a hypervisor adds its own delay. Choose a performance power "
    "profile, or let waiting threads spin."};

const MetricSpec os_syscall{
    .id = "os.syscall.latency",
    .unit = unit::seconds,
    .better = Better::lower,
    .label = "System call",
    .scatter = Scatter::core,
    .least_difference = 0.25,
    .remedy = {"A sandbox, a filter of system calls or the kernel's guards against speculation add to each call. "
               "Make fewer calls, or run outside the sandbox."},
    .cell = {"Overhead", "each", "system call"},
    .rung = "System call"};

/// Both depend on how deeply a core sleeps, which its governor decides anew each time.
MetricSpec scheduler_cost(const char* id, const char* label, const char* column) {
  return {.id = id,
          .unit = unit::seconds,
          .better = Better::lower,
          .label = label,
          .scatter = Scatter::placement,
          .least_difference = 0.5,
          .remedy = slow_scheduler,
          .cell = {"Overhead", "each", column},
          .rung = label};
}

const MetricSpec os_wakeup = scheduler_cost("os.wakeup.latency", "Waking a thread", "waking a thread");
const MetricSpec os_thread_start =
    scheduler_cost("os.thread_start.latency", "Starting a thread", "starting a thread");

void measure_system_call(Lab& lab) {
  const Pin pin(lab.topology.cpus.front());
  const auto seconds_of = [](std::uint64_t calls) {
    const std::int64_t answer = idle_system_call();
    std::uint64_t alike = 0;
    const double seconds = seconds_for([&] {
      for (std::uint64_t i = 0; i < calls; ++i) alike += idle_system_call() == answer ? 1 : 0;
    });
    if (alike != calls) throw Error("the answer to a system call changed while it was timed");
    return seconds;
  };
  const auto calls = calibrate(seconds_of, lab.sample_seconds(0.1e-3));
  lab.record(os_syscall.id, lab.calm_sample([&] { return seconds_of(calls) / static_cast<double>(calls); }));
}

/// The times from ringing until the other thread ran. Two threads that wake each other in turn can fall into step
/// and never sleep, so here one stays awake, and only the rings that found the other asleep count.
std::vector<double> wakeups_of(Team& pair, std::size_t rings) {
  // Ten times what falling asleep takes.
  constexpr double pause = 20e-6;
  Doorbell bell;
  alignas(128) std::atomic<std::size_t> answers = 0;
  std::vector<double> rung(rings);
  std::vector<std::optional<double>> woken(rings);
  pair.run([&](std::size_t member) {
    for (std::size_t i = 0; i < rings; ++i) {
      if (member == 1) {
        if (bell.wait()) woken[i] = now_seconds();
        ++answers;
        continue;
      }
      const double until = now_seconds() + pause;
      while ((rung[i] = now_seconds()) < until) {
      }
      bell.ring();
      while (answers <= i) {
      }
    }
  });
  std::vector<double> seconds;
  for (std::size_t i = 0; i < rings; ++i) {
    if (woken[i]) seconds.push_back(woken[i].value_or(0) - rung[i]);
  }
  return seconds;
}

void measure_wakeup(Lab& lab) {
  const Cpus cores = first_of(lab.topology.nearest_cores(), 2);
  if (cores.size() < 2) throw Skip("needs two cores");
  Team pair(cores);
  lab.record(os_wakeup.id, lab.sample([&] {
    const auto seconds = wakeups_of(pair, 40);
    if (seconds.empty()) throw Skip("the other thread never fell asleep in time");
    if (std::ranges::min(seconds) < 0) throw Skip("the two cores' clocks disagree");
    return median(seconds);
  }));
}

void measure_thread_start(Lab& lab) {
  // On Linux the new thread inherits these, and so stays off the far sockets of a large machine.
  const Cpus cores = first_of(lab.topology.nearest_cores(), 2);
  const Pin pin(ids_of(cores));
  const Figure cost = lab.sample([&] {
    std::vector<double> seconds(20);
    std::size_t started = 0;
    for (double& one : seconds) one = seconds_for([&] { std::thread([&] { ++started; }).join(); });
    if (started != seconds.size()) throw Error("only {} of {} threads ran", started, seconds.size());
    return median(seconds);
  });
  lab.record(os_thread_start.id, cost, {{"cores", cores.size()}});
}

}  // namespace

Benchmark define_benchmark() {
  return {.id = "os-costs",
          .topic = "cpu",
          .summary = "The cost of a system call, of waking a thread, and of starting one",
          .method =
              "Repeats a system call that does no work. Times from a signal until a thread that fell asleep 20 "
              "microseconds earlier runs on a neighbouring core. Starts an empty thread and waits for its end. The "
              "last two are medians of single operations.",
          .plan = [](const Lab&) { return Plan{.seconds = 0.03, .repeat_seconds = 0.03}; },
          .experiments = {{"syscall", measure_system_call, {os_syscall}},
                          {"wakeup", measure_wakeup, {os_wakeup}},
                          {"thread_start", measure_thread_start, {os_thread_start}}}};
}

}  // namespace hwlimits
