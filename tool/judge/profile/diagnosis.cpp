#include "judge/profile/diagnosis.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/text.hpp"

namespace hwlimits::profiling {
namespace {

/// All the stretches of a run that have one bound.
struct Phase {
  std::optional<Resource> bound;
  Interval sum{};
};

/// The longest first.
std::vector<Phase> phases_of(const Recording& run, const Gauge& gauge) {
  std::vector<Phase> phases;
  for (const auto& stretch : run.timeline) {
    const auto bound = gauge.bound(stretch);
    auto phase = std::ranges::find(phases, bound, &Phase::bound);
    if (phase == phases.end()) phase = phases.insert(phase, {bound});
    phase->sum += stretch;
  }
  std::ranges::stable_sort(phases, std::greater{}, [](const Phase& phase) { return phase.sum.seconds; });
  return phases;
}

std::string busy_cpus_text(const Interval& stretch, const Recording& run) {
  const double wanted = stretch.wanted_cpus();
  if (wanted >= 1.25 || wanted < 0.5)
    return fmt::format("{:.1f} of {} are busy.", std::min<double>(stretch.busy_cpus(), run.cpus),
                       counted(static_cast<std::size_t>(run.cpus), "CPU"));
  if (run.cores == 1) return "One thread is busy.";
  const auto idle = static_cast<std::size_t>(run.cores - 1);
  return fmt::format("One thread is busy, and {} {} idle.", counted(idle, "core"), idle == 1 ? "is" : "are");
}

/// Nothing unless the program uses up its quota and wants more.
std::optional<Answer> quota_answer(const Recording& run, const Interval& total) {
  if (!run.cpu_quota || total.busy_cpus() < full_share * *run.cpu_quota ||
      total.wanted_cpus() < 1.25 * *run.cpu_quota)
    return {};
  return Answer{fmt::format("A quota holds it to the time of {:.2g} CPUs, and it could use {:.1f}.", *run.cpu_quota,
                            std::min<double>(total.wanted_cpus(), run.cpus)),
                "Raise the CPU quota of its container or cgroup."};
}

class PhaseWords {
 public:
  PhaseWords(const Recording& run, const Gauge& gauge, const Phase& phase)
      : run_(run),
        gauge_(gauge),
        phase_(phase),
        sum_(phase.sum),
        uses_(gauge.uses(sum_)),
        of_run_(format_percent(sum_.seconds / gauge.total().seconds) + " of the run") {}

  Answer answer() const {
    if (!phase_.bound) return unknown();
    switch (*phase_.bound) {
      case Resource::pcie:
        return bus();
      case Resource::gpu:
        return card();
      case Resource::disk:
        return disk();
      case Resource::page_faults:
        return faults();
      case Resource::ram_bandwidth:
        return ram();
      case Resource::compute:
        return arithmetic();
      default:
        return waiting();
    }
  }

 private:
  std::string card_name(const Use& use) const {
    return run_.cards.size() > 1 ? "the card at " + run_.cards[use.card].address : "the card";
  }

  Answer bus() const {
    const Use& use = *fullest(uses_, Resource::pcie);
    return {fmt::format("The bus is {} full {} {} for {}.", format_percent(std::min(1.0, *use.share)),
                        use.is_towards_card ? "towards" : "from", card_name(use), of_run_),
            "Copy less, keep data on the card, or overlap the copies with kernels."};
  }

  Answer card() const {
    const Use& use = *fullest(uses_, Resource::gpu);
    const auto memory = count_of(sum_.cards[use.card], key::memory_busy_seconds);
    std::string finding = fmt::format("For {}, {} is {} busy", of_run_, card_name(use), format_percent(*use.share));
    if (memory) finding += fmt::format(", and its memory {}", format_percent(*memory / sum_.seconds));
    if (memory >= full_share * sum_.seconds)
      return {finding + ".", "Let the kernels move fewer bytes, or take a card with faster memory."};
    return {finding + ".", "Busy means only that some kernel runs. A profiler of kernels would tell how well."};
  }

  Answer disk() const {
    const Use* use = fullest(uses_, Resource::disk);
    if (use != nullptr && *use->share >= full_share) {
      return {fmt::format("{} reach {}, {} of the disk's limit, for {}.", use->label,
                          format_quantity(use->value, use->unit), format_percent(*use->share), of_run_),
              "Move fewer bytes in larger requests, or take a faster disk."};
    }
    std::string finding = fmt::format("Waits for the disk hold the program back for {}", of_run_);
    const DiskUse disk = gauge_.disk_use(sum_);
    const double requests = disk.reads + disk.writes;
    const double in_flight = (disk.read_seconds + disk.write_seconds) / sum_.seconds;
    if (requests < 1) return {finding + ".", "Move fewer bytes, or keep the files on a faster disk."};
    finding += fmt::format(", with {:.1f} requests of {} in flight on average.", in_flight,
                           format_quantity((sum_[key::read_bytes] + disk.written_bytes) / requests, unit::bytes));
    if (in_flight >= 8) return {finding, "Move fewer bytes, or take a faster disk."};
    return {finding, "Make larger requests or several at once, or take a disk with less latency."};
  }

  Answer faults() const {
    const Interval& total = gauge_.total();
    const double share = proven_share(gauge_.uses(total), Resource::page_faults);
    const std::string finding = fmt::format("{} of the CPU time goes to {} page faults", format_percent(share),
                                            large_count_text(total[key::minor_faults]));
    if (gauge_.huge_fault_seconds(total) > share * total.cpu_seconds() / 2)
      return {finding + ", mostly in clearing huge pages.", "Reuse buffers."};
    return {finding + ".", "Reuse buffers, or ask for huge pages."};
  }

  Answer ram() const {
    const Use& use = *fullest(uses_, Resource::ram_bandwidth);
    const std::string finding = fmt::format(
        "RAM traffic is {}{}, {} of the limit of {}, for {}.", gauge_.uses_memory_controllers() ? "" : "about ",
        format_quantity(use.value, use.unit), format_percent(*use.share), use.whole, of_run_);
    const double more =
        *gauge_.limits().ram_traffic(run_.cores) / *gauge_.limits().ram_traffic(std::max(1.0, sum_.busy_cpus()));
    const std::string remedy = "Move fewer bytes, or work in blocks that fit the cache.";
    if (more < 1.25) return {finding, remedy + " More threads will not help."};
    return {finding, fmt::format("{} All cores together could move {:.1f} times as much.", remedy, more)};
  }

  Answer arithmetic() const {
    const double scalar = sum_["flops.fp64.scalar"] + sum_["flops.fp32.scalar"];
    const Use* use = fullest(uses_, Resource::compute);
    const auto brisk = instructions_a_cycle(sum_);
    const std::string more_cores = "Do less work, or use more or faster cores.";
    if (use != nullptr && (*use->share >= 0.5 || brisk < brisk_instructions)) {
      return {fmt::format("Arithmetic runs at {}, {} of the limit of {}, for {}.",
                          format_quantity(use->value, use->unit), format_percent(*use->share), use->whole, of_run_),
              more_cores};
    }
    const std::string finding =
        fmt::format("The cores retire {:.1f} instructions a cycle and leave RAM mostly idle, for {}.",
                    brisk.value_or(0), of_run_);
    if (scalar > 0.5 * sum_[key::flops] && scalar > 0.1 * sum_[key::instructions])
      return {finding, format_percent(scalar / sum_[key::flops]) + " of the arithmetic is scalar: vectorise it."};
    return {finding, more_cores};
  }

  Answer waiting() const {
    const double share = sum_[key::idle_seconds] / gauge_.total().seconds;
    const std::string finding = fmt::format("The program waits for {} of the run.", format_percent(share));
    if (sum_.rate(key::blocked_seconds) > 0.5)
      return {finding, "It is blocked in the kernel, as on a network file system or in a driver."};
    const std::string causes = "It sleeps, or waits for input, the network, a device or another program.";
    const double others = gauge_.total().others_cpu_seconds() / gauge_.total().seconds;
    if (others < 0.5) return {finding, causes + " A faster CPU will not help."};
    return {finding, fmt::format("{} Others kept {:.1f} CPUs busy meanwhile. If one works for it, as behind "
                                 "`docker run`, profile that one.",
                                 causes, others)};
  }

  Answer unknown() const {
    const Use* waiting = fullest(uses_, Resource::waiting);
    if (waiting->is_upper_bound && *waiting->share > sum_.wanted_cpus())
      return {"Its threads are too short-lived to show whether they slept or queued for a crowded machine.",
              "Repeat it on an idle machine."};
    return {busy_cpus_text(sum_, run_), what_would_tell()};
  }

  std::string what_would_tell() const {
    const double kernel = sum_.cpu_seconds() > 0 ? sum_[key::system_seconds] / sum_.cpu_seconds() : 0;
    if (kernel >= 0.5)
      return format_percent(kernel) +
             " of the CPU time is the kernel's. `strace -cf` or `perf record` would tell why.";
    const auto brisk = instructions_a_cycle(sum_);
    if (!brisk || !sum_.has(key::flops) || !gauge_.ram_bytes(sum_)) {
      return fmt::format("Hardware counters would tell whether arithmetic or RAM is the limit{}.",
                         run_.thread_count == 0 ? ", and --threads may" : "");
    }
    if (fullest(uses_, Resource::compute) == nullptr || fullest(uses_, Resource::ram_bandwidth) == nullptr)
      return "A result of `hwlimits run cpu memory` would tell whether arithmetic or RAM is the limit.";
    return fmt::format(
        "At {:.1f} instructions a cycle it meets neither peak. A top-down analysis with `perf stat` would tell "
        "whether it waits for memory, branches or its own results.",
        *brisk);
  }

  const Recording& run_;
  const Gauge& gauge_;
  const Phase& phase_;
  const Interval& sum_;
  Uses uses_;
  std::string of_run_;
};

}  // namespace

std::string large_count_text(double count) {
  if (count >= 0.9995e9) return fmt::format("{:.1f} billion", count / 1e9);
  if (count >= 0.9995e6) return fmt::format("{:.1f} million", count / 1e6);
  return count >= 1e4 ? fmt::format("{:.0f},000", count / 1e3) : fmt::format("{:.0f}", count);
}

Diagnosis diagnose(const Result& machine, const Recording& run) {
  const Gauge gauge(machine, run);
  Diagnosis diagnosis{.uses = gauge.uses(gauge.total())};
  if (gauge.total().seconds < shortest_run_seconds) {
    diagnosis.answer = {"The run is too short to judge.", "Give the program a second of work or more."};
    return diagnosis;
  }
  const auto phases = phases_of(run, gauge);
  const Phase& longest = phases.front();
  diagnosis.bound = longest.bound;
  diagnosis.bound_share = longest.sum.seconds / gauge.total().seconds;
  diagnosis.answer = PhaseWords(run, gauge, longest).answer();

  if (const auto quota = quota_answer(run, gauge.total())) {
    if (diagnosis.bound) diagnosis.notes.push_back(quota->finding);
    if (!diagnosis.bound) diagnosis.answer = *quota;
  }
  for (const auto& phase : phases) {
    const bool matters = phase.sum.seconds >= 0.2 * gauge.total().seconds;
    if (&phase != &longest && phase.bound && matters)
      diagnosis.notes.push_back(PhaseWords(run, gauge, phase).answer().finding);
  }
  if (const auto link = better_link(machine, run, gauge)) {
    diagnosis.time_with_better_link = link->time;
    if (diagnosis.bound == Resource::pcie) {
      diagnosis.answer.remedy = link->sentence + " " + diagnosis.answer.remedy;
    } else {
      diagnosis.notes.push_back(link->sentence);
    }
  }
  const bool is_on_cpu = longest.bound == Resource::compute || longest.bound == Resource::page_faults;
  if (is_on_cpu && longest.sum.wanted_cpus() < 1.25 && run.cores > 1)
    diagnosis.notes.push_back(busy_cpus_text(longest.sum, run));
  append(diagnosis.notes, notes_on(run, gauge));
  return diagnosis;
}

}  // namespace hwlimits::profiling
