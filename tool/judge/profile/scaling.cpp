#include "judge/profile/scaling.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/text.hpp"

namespace hwlimits::profiling {
namespace {

/// A speed-up of this share of the ideal needs no explanation. Clocks alone fall by a tenth as cores fill.
constexpr double good_efficiency = 0.8;

/// More caches can give a little more than the ideal. Past this, the runs most likely did different work.
constexpr double most_gain_from_caches = 1.3;
/// A program that holds less may live in the caches of today's servers.
constexpr double least_bytes_for_ram = 32 * MiB;

std::optional<double> curve_gain(const Result& machine, CurveId id, int from, int to) {
  const Curve* curve = machine.curve(id);
  // Past its end the curve says nothing.
  if (curve == nullptr || curve->points.empty() || curve->points.back().x < to) return {};
  const auto before = curve_at(machine, id, from);
  const auto after = curve_at(machine, id, to);
  return before && after ? std::optional(*after / *before) : std::nullopt;
}

struct Cause {
  std::string name;
  std::string reason;
  std::string remedy;
};

Cause crowding() {
  return {"crowded", "The threads were ready, but other programs or a quota took their CPUs.",
          "Repeat it on an idle machine."};
}

/// Two runs, and where the CPUs' time went that the larger one lost: to idling, to queues, or to more work.
class Shortfall {
 public:
  Shortfall(const Result& machine, const Recording& few, const Recording& many)
      : machine_(machine),
        few_(few),
        many_(many),
        before_(few.total()),
        after_(many.total()),
        diagnosis_(diagnose(machine, many)),
        lost_seconds_(many.thread_count * after_.seconds - few.thread_count * before_.seconds) {}

  double speedup() const { return before_.seconds / after_.seconds; }
  double ideal() const { return static_cast<double>(many_.thread_count) / few_.thread_count; }

  /// Amdahl's law, solved for the serial share.
  double serial_share() const {
    const double few = 1.0 / few_.thread_count;
    const double many = 1.0 / many_.thread_count;
    const double share = (few - speedup() * many) / (speedup() * (1 - many) - (1 - few));
    return share > 0 ? std::min(share, 1.0) : 1;
  }

  Cause cause() const {
    const auto bound = diagnosis_.bound;
    if (bound == Resource::disk || bound == Resource::pcie || bound == Resource::gpu || bound == Resource::waiting)
      return {bound_name(bound), diagnosis_.answer.finding, diagnosis_.answer.remedy};
    // With more threads than CPUs some always queue, so the others' time must show too.
    if (explains(2 * std::min({after_[key::queued_seconds], after_.others_cpu_seconds(), idle_growth()})))
      return crowding();
    if (explains(lone_seconds() * (many_.thread_count - few_.thread_count))) return lone_thread();
    if (is_slowed_by_faults()) return faults();
    if (explains(sampled_growth(Resource::contention) +
                 std::max(0.0, bound == Resource::contention ? idle_growth() : 0)))
      return contention();
    if (explains(sampled_growth(Resource::spinning))) return spinning_threads();
    if (explains(std::min(growth(key::queued_seconds), idle_growth()))) return crowding();
    if (explains(idle_growth())) return idle_threads();
    if (explains(growth(key::system_seconds))) {
      return {"unknown", "The time in the kernel grows with the threads, and page faults do not explain it.",
              "`strace -cf` or `perf record` would tell why."};
    }
    return slower_threads();
  }

 private:
  bool explains(double cpu_seconds) const { return cpu_seconds >= lost_seconds_ / 2; }
  double growth(const char* name) const { return after_[name] - before_[name]; }
  double sampled_growth(Resource resource) const {
    const auto seconds_in = [&](const Recording& run) {
      const Gauge gauge(machine_, run);
      return gauge.times(gauge.total())[resource];
    };
    return seconds_in(many_) - seconds_in(few_);
  }
  double idle_growth() const { return lost_seconds_ - (after_.cpu_seconds() - before_.cpu_seconds()); }
  std::optional<double> gain(CurveId curve) const {
    return curve_gain(machine_, curve, few_.thread_count, many_.thread_count);
  }

  std::optional<double> arithmetic_gain() const {
    const Limits limits(machine_);
    const auto before = limits.flops("fp64", few_.thread_count);
    if (!before || !limits.figure("cpu.core_flops.fp64")) return {};
    return *limits.flops("fp64", many_.thread_count) / *before;
  }

  /// For which one thread worked alone.
  double lone_seconds() const {
    double seconds = 0;
    for (const auto& stretch : many_.timeline) {
      // Threads that queue for one lock also add up to one CPU, but none of them is busy.
      const bool one_is_busy = stretch.rate(key::busiest_seconds) >= full_share;
      if (one_is_busy && stretch.wanted_cpus() < 1.25) seconds += stretch.seconds;
    }
    return seconds;
  }

  bool is_slowed_by_faults() const {
    const double share = proven_share(diagnose(machine_, few_).uses, Resource::page_faults);
    const auto faults = gain("fault.scaling.fresh");
    // What would be lost if the faults gained as the machine's do, and all the rest ideally.
    const double expected = faults ? share * few_.thread_count * before_.seconds * (ideal() / *faults - 1) : 0;
    return explains(expected) ||
           (diagnosis_.bound == Resource::page_faults && explains(growth(key::system_seconds)));
  }

  Cause faults() const {
    std::string reason = fmt::format("Page faults explain it: they take {} of the CPU time",
                                     format_percent(proven_share(diagnosis_.uses, Resource::page_faults)));
    if (const auto faults = gain("fault.scaling.fresh"))
      reason += fmt::format(", and this machine fills fresh memory only {:.1f} times as fast", *faults);
    return {"page_faults", reason + ".", "Reuse buffers."};
  }

  Cause lone_thread() const {
    const std::string reason = fmt::format("A serial part explains it: one thread works alone for {} of the run.",
                                           format_percent(lone_seconds() / after_.seconds));
    if (lone_seconds() > 0.9 * after_.seconds)
      return {"serial", reason, "Check that the program reads OMP_NUM_THREADS, or put {threads} in its arguments."};
    return {"serial", reason, "Make that part parallel, or shorter."};
  }

  Cause contention() const {
    const Gauge gauge(machine_, many_);
    const Answer answer = answer_for(many_, gauge, Resource::contention, gauge.total());
    return {"contention", answer.finding, answer.remedy};
  }

  Cause spinning_threads() const {
    return {"serial",
            fmt::format("Threads spin for {} of the CPU time, as with a serial part of {}.",
                        format_percent(proven_share(diagnosis_.uses, Resource::spinning)),
                        format_percent(serial_share())),
            "Look for serial sections, and uneven shares of the work."};
  }

  Cause idle_threads() const {
    return {"serial",
            fmt::format("Only {:.1f} CPUs are busy, as with a serial part of {}.", after_.busy_cpus(),
                        format_percent(serial_share())),
            "Look for short serial sections, locks, and uneven shares of the work."};
  }

  Cause slower_threads() const {
    const std::string less_traffic = "Move fewer bytes, or work in blocks that fit the cache.";
    if (diagnosis_.bound == Resource::ram_bandwidth)
      return {"ram_bandwidth", diagnosis_.answer.finding, less_traffic};
    if (before_[key::instructions] > 0 && growth(key::instructions) > 0.5 * before_[key::instructions]) {
      return {"unknown",
              fmt::format("The threads run {:.1f} times the instructions: they spin, or repeat work.",
                          after_[key::instructions] / before_[key::instructions]),
              "With OMP_WAIT_POLICY=passive, OpenMP's threads sleep while they wait, and a serial part shows."};
    }
    if (const auto cores = arithmetic_gain();
        cores && *cores < good_efficiency * ideal() && speedup() >= 0.85 * *cores) {
      return {"cores", fmt::format("This machine's own arithmetic gains only {:.1f} times.", *cores),
              "Its cores are shared, of unequal speed, or slower when all work."};
    }
    const Use* counted_ram = fullest(diagnosis_.uses, Resource::ram_bandwidth);
    const bool fits_caches = many_.peak_resident_bytes > 0 && many_.peak_resident_bytes < least_bytes_for_ram;
    const bool is_sampled = !many_.spots.empty();
    const bool ram_is_idle = fits_caches || (counted_ram != nullptr && *counted_ram->share < idle_share) ||
                             (is_sampled && diagnosis_.bound);
    if (const auto ram = gain("ram.scaling.triad"); ram && !ram_is_idle && follows_ram(*ram)) {
      return {
          "ram_bandwidth",
          fmt::format("All threads stay busy but get less done. That points to RAM, whose bandwidth gains only "
                      "{:.1f} times.",
                      *ram),
          less_traffic +
              (is_sampled ? ""
                          : " Threads that spin while they wait can look alike; OMP_WAIT_POLICY=passive tells.")};
    }
    return {"unknown", "All threads stay busy but get less done, and the machine's curves do not explain that.",
            is_sampled ? "They may repeat work, or compete for the last cache or for a core."
                       : "They may spin, or share cache lines. OMP_WAIT_POLICY=passive or `perf c2c` would tell."};
  }

  /// RAM cannot hold a program under RAM's own gain. One that starts below a core's limit can gain somewhat more.
  bool follows_ram(double triad) const {
    const double read = gain("ram.scaling.read").value_or(triad);
    const bool ram_flattens = std::min(read, triad) < good_efficiency * ideal();
    return ram_flattens && speedup() >= 0.85 * std::min(read, triad) && speedup() <= 1.5 * std::max(read, triad);
  }

  const Result& machine_;
  const Recording& few_;
  const Recording& many_;
  Interval before_;
  Interval after_;
  Diagnosis diagnosis_;
  double lost_seconds_;
};

std::string speedup_text(const ScalingPoint& few, const ScalingPoint& many) {
  return fmt::format("{} threads are {:.1f} times as fast as {}.", many.threads, few.seconds / many.seconds,
                     few.threads);
}

bool gains_well(const ScalingPoint& few, const ScalingPoint& many) {
  return few.seconds / many.seconds >= good_efficiency * many.threads / few.threads;
}

/// The repeats lie well to both sides of a good gain.
bool is_too_unsteady(const ScalingPoint& few, const ScalingPoint& many) {
  const double good = good_efficiency * many.threads / few.threads;
  return many.range && many.range->first < good_efficiency * good && many.range->second > good / good_efficiency;
}

/// Gives the reason why a gain from one run to the other need not be the threads'.
std::optional<Cause> doubt_about_gain(const Recording& few, const Recording& many) {
  const Interval before = few.total();
  const Interval after = many.total();
  const double room = std::min(few.thread_count, few.cpus) * before.seconds;
  const double taken =
      std::min({before[key::queued_seconds], before.others_cpu_seconds(), room - before.cpu_seconds()});
  if (taken > (1 - good_efficiency) * room) return crowding();
  const bool works_less =
      before.busy_cpus() > 0.25 && most_gain_from_caches * after.cpu_seconds() < before.cpu_seconds();
  if (!works_less && before.seconds / after.seconds <= most_gain_from_caches * many.thread_count / few.thread_count)
    return {};
  return Cause{"unknown",
               works_less ? fmt::format("But that run took only {} of the CPU time, so it may have done less work.",
                                        format_percent(after.cpu_seconds() / before.cpu_seconds()))
                          : "But that is more than threads can give, so the runs did different work.",
               "See that each run gets the same input, and finds nothing that an earlier one has left."};
}

/// `runs` has one for each point.
void find_cause(const Result& machine, const std::vector<const Recording*>& runs, Scaling& scaling) {
  const ScalingPoint& first = scaling.points.front();
  const ScalingPoint& last = scaling.points.back();
  const auto fits = [](const Recording* run) { return run->thread_count <= run->cores; };
  const auto fitting = static_cast<std::size_t>(std::ranges::count_if(runs, fits));
  if (const auto doubt = doubt_about_gain(*runs.front(), *runs.back())) {
    scaling.cause = doubt->name;
    scaling.answer = {speedup_text(first, last) + " " + doubt->reason, doubt->remedy};
  } else if (is_too_unsteady(first, last)) {
    scaling.answer = {fmt::format("{} But the repeats range from {:.1f} to {:.1f}.", speedup_text(first, last),
                                  last.range->first, last.range->second),
                      "Repeat it on an idle machine, or with more work."};
  } else if (fitting >= 2 && !gains_well(first, scaling.points[fitting - 1])) {
    const Shortfall shortfall(machine, *runs.front(), *runs[fitting - 1]);
    const Cause cause = shortfall.cause();
    scaling.cause = cause.name;
    scaling.answer = {speedup_text(first, scaling.points[fitting - 1]) + " " + cause.reason, cause.remedy};
    if (cause.name == "serial") scaling.serial_share = shortfall.serial_share();
  } else if (gains_well(first, last)) {
    scaling.cause = "none";
    scaling.answer = {speedup_text(first, last), "The program scales this far."};
  } else {
    const std::string cores = counted(static_cast<std::size_t>(runs.back()->cores), "core");
    scaling.cause = "cores";
    scaling.answer = {fmt::format("{} It has only {} here.", speedup_text(first, last), cores),
                      "More threads need more cores."};
  }
}

}  // namespace

std::optional<Scaling> explain_scaling(const Profile& profile) {
  if (profile.runs.front().thread_count == 0) return {};
  Scaling scaling;
  std::vector<const Recording*> runs;
  for (const auto& run : profile.runs) {
    if (run.is_partial)
      scaling.notes.push_back(fmt::format("The run with {} is left out: it was interrupted, or lacked its input.",
                                          counted(static_cast<std::size_t>(run.thread_count), "thread")));
    if (run.exit_status != 0 || run.is_partial) continue;
    runs.push_back(&run);
    const Interval total = run.total();
    const int first = runs.front()->thread_count;
    scaling.points.push_back({run.thread_count, total.seconds, runs.front()->total().seconds / total.seconds,
                              total.busy_cpus(),
                              curve_gain(profile.machine, "ram.scaling.triad", first, run.thread_count),
                              curve_gain(profile.machine, "fault.scaling.fresh", first, run.thread_count)});
    if (runs.size() > 1 && !run.repeats.empty() && !runs.front()->repeats.empty()) {
      const auto before = std::ranges::minmax(runs.front()->repeats);
      const auto after = std::ranges::minmax(run.repeats);
      if (after.min > 0) scaling.points.back().range = {before.min / after.max, before.max / after.min};
    }
  }
  const auto is_short = [](const ScalingPoint& point) { return point.seconds < shortest_run_seconds; };
  if (runs.size() < 2) {
    scaling.answer = {"There is no speed-up to judge.",
                      "That takes two counts at which the program does its whole job and ends with status 0."};
  } else if (std::ranges::any_of(scaling.points, is_short)) {
    scaling.answer = {"The runs are too short to judge.", "Give the program a second of work or more."};
  } else {
    find_cause(profile.machine, runs, scaling);
    const double first_reads = runs.front()->total()[key::read_bytes];
    if (first_reads > 64 * MiB && runs.back()->total()[key::read_bytes] < first_reads / 2)
      scaling.notes.emplace_back(
          "The first run read from the disk what the others found in the page cache. Repeat it.");
  }
  return scaling;
}

}  // namespace hwlimits::profiling
