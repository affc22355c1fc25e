#include "profile/watch.hpp"

#include <algorithm>

#include "machine/activity.hpp"
#include "machine/clock.hpp"
#include "machine/limits.hpp"
#include "profile/cards.hpp"
#include "profile/code_watch.hpp"
#include "profile/counters.hpp"
#include "profile/history.hpp"
#include "support/error.hpp"

namespace hwlimits::profiling {
namespace {

/// A sample takes at most this share of one CPU's time, so a tree of many threads is sampled less often.
constexpr double sampling_share = 0.004;

/// No scheduler keeps a waking process from the CPUs for so long, so one that is later than this was stopped.
constexpr double longest_delay = 0.5;

/// It counts the children that nobody reaps too, whose time the kernel adds to no other total.
std::optional<EventCounter> cpu_clock_of(int process) try {
  return EventCounter::of_process(EventCounter::Common::task_clock, process);
} catch (const Skip&) {
  return {};
}

Counts totals_of_program(const ProcessUse& use) {
  return {{key::user_seconds, use.user_seconds}, {key::system_seconds, use.system_seconds},
          {key::minor_faults, use.minor_faults}, {key::major_faults, use.major_faults},
          {key::read_bytes, use.read_bytes},     {key::written_bytes, use.written_bytes}};
}

Counts totals_of_machine(const Disks& disks, bool with_cpus) {
  Counts totals;
  if (const auto done = disks.read()) {
    totals = {{key::disks_reads, done->reads.requests},       {key::disks_read_bytes, done->reads.bytes},
              {key::disks_read_seconds, done->reads.seconds}, {key::disks_writes, done->writes.requests},
              {key::disks_written_bytes, done->writes.bytes}, {key::disks_write_seconds, done->writes.seconds}};
  }
  if (const auto faults = machine_huge_faults()) {
    static const double page_bytes = transparent_page_bytes();
    totals[key::machine_huge_faults] = *faults;
    totals[key::machine_huge_fault_bytes] = *faults * page_bytes;
  }
  if (const auto seconds = with_cpus ? machine_cpu_seconds() : std::nullopt)
    totals[key::machine_cpu_seconds] = *seconds;
  return totals;
}

class Sampler {
 public:
  Sampler(WatchedProgram& program, const Host& host)
      : program_(program),
        counters_(program.id(), host.design),
        cpu_clock_(cpu_clock_of(program.id())),
        code_(program.id(), host.caches) {}

  void start() {
    cards_.start();
    Counts before_the_start;
    counters_.add_to(before_the_start);
    totals_ = totals_of_machine(disks_, true);
    sampled_at_ = now_seconds();
    read_due_ = sampled_at_ + code_.patience();
    program_.start();
  }

  /// Waits until the next sample is due. True once the program has ended.
  bool wait() {
    for (const double due = now_seconds() + pause_;;) {
      const bool has_ended = program_.wait(std::min(due, read_due_) - now_seconds());
      if (has_ended || now_seconds() >= read_due_ || (now_seconds() >= due && !code_.is_pulsed())) {
        code_.read();
        read_due_ = now_seconds() + code_.patience();
      }
      if (has_ended || now_seconds() >= due) return has_ended;
    }
  }

  void sample() {
    const auto cpu_time = [] { return thread_cpu_seconds().value_or(now_seconds()); };
    const double before = cpu_time();
    Interval interval = read_threads();
    cards_.look_at(program_.tree());
    // That keeps to a budget of its own.
    const double before_memory = cpu_time();
    interval.resident_bytes = program_.tree().resident_bytes();
    const double for_memory = cpu_time() - before_memory;
    complete(interval, false);
    const double cost = cpu_time() - before - for_memory;
    pause_ = std::max(std::min(timeline_.interval_seconds(), 1.0), cost / sampling_share);
  }

  Watched finish(double own_seconds_before) {
    // The threads show only before the program is reaped, and the exact totals only after.
    Interval interval = read_threads();
    const Ending ending = program_.finish();
    used_ = program_.tree().read().total;
    complete(interval, true);
    Recording run{.exit_status = ending.exit_status,
                  .threads_seen = threads_.seen(),
                  .threads = threads_.busiest(),
                  .cards = cards_.conclude(),
                  .timeline = timeline_.intervals()};
    run.peak_resident_bytes = std::max(ending.peak_resident_bytes, run.total().resident_bytes);
    run.cpu_quota = cpu_quota();
    run.is_partial = ending.stop_signal != 0;
    run.watching_seconds = own_cpu_seconds() - own_seconds_before;
    counters_.conclude(run);
    code_.conclude(run);
    return {run, ending.stop_signal, ending.died_of_interrupt};
  }

 private:
  Interval read_threads() {
    const double now = now_seconds();
    Interval interval{.seconds = now - std::exchange(sampled_at_, now)};
    const TreeUse& tree = program_.tree().read();
    used_ = tree.total;
    threads_.add(tree.threads, interval);
    const auto is_stopped = [](const auto& thread) { return thread.second.stopped; };
    // Ctrl-Z stops this process too, which then sees only that it is late.
    const double delay = interval.seconds - pause_;
    perhaps_stopped_ = delay > longest_delay ? delay : 0;
    if (std::ranges::any_of(tree.threads, is_stopped)) perhaps_stopped_ = interval.seconds;
    return interval;
  }

  /// The machine's CPU time is dear to read on many CPUs, and only its total is needed.
  void complete(Interval& interval, bool is_last) {
    Counts totals = totals_of_machine(disks_, is_last);
    totals.merge(totals_of_program(with_unreaped_children(used_)));
    for (const auto& [name, total] : totals)
      interval.counts[name] = std::max(0.0, total - std::exchange(totals_[name], total));
    // The busiest thread's time is exact, where the tree's comes in the kernel's ticks.
    const double wanted = std::max(interval.wanted_cpus() * interval.seconds, interval[key::busiest_seconds]);
    const double idle = std::max(0.0, interval.seconds - wanted);
    const double stopped = std::min(idle, perhaps_stopped_);
    interval.counts[key::idle_seconds] = idle - stopped;
    if (stopped > 0) interval.counts[key::stopped_seconds] = stopped;
    counters_.add_to(interval.counts);
    code_.add_to(interval);
    interval.cards = cards_.take(interval.seconds);
    interval.seconds = std::max(interval.seconds - stopped, 1e-6);
    timeline_.add(interval);
  }

  /// The clock also runs while a hypervisor has the CPU, so it counts only where it is far ahead.
  ProcessUse with_unreaped_children(ProcessUse use) {
    const auto reading = cpu_clock_ ? cpu_clock_->read() : std::nullopt;
    const double clock = reading ? 1e-9 * reading->count : 0;
    if (clock > 1.1 * (use.user_seconds + use.system_seconds) + 0.03) use.user_seconds = clock - use.system_seconds;
    use.user_seconds = std::max(use.user_seconds, totals_[key::user_seconds]);
    return use;
  }

  WatchedProgram& program_;
  Cards cards_;
  Counters counters_;
  std::optional<EventCounter> cpu_clock_;
  CodeWatch code_;
  Disks disks_;
  Timeline timeline_;
  ThreadHistory threads_;
  ProcessUse used_;
  Counts totals_;
  double sampled_at_ = 0;
  double read_due_ = 0;
  double pause_ = timeline_.interval_seconds();
  double perhaps_stopped_ = 0;
};

}  // namespace

Watched watch(const Launch& launch, const Host& host) {
  WatchedProgram program(launch);
  Sampler sampler(program, host);
  const double own_seconds = own_cpu_seconds();
  sampler.start();
  while (!sampler.wait()) sampler.sample();
  Watched watched = sampler.finish(own_seconds);
  watched.run.caches = host.caches;
  return watched;
}

}  // namespace hwlimits::profiling
