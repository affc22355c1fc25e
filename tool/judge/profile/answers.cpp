// Each bound in words, with its remedy.
#include <fmt/format.h>

#include "judge/profile/diagnosis.hpp"
#include "support/text.hpp"
#include "support/unicode.hpp"

namespace hwlimits::profiling {
namespace {

class PhaseWords {
 public:
  PhaseWords(const Recording& run, const Gauge& gauge, const Interval& sum)
      : run_(run),
        gauge_(gauge),
        sum_(sum),
        uses_(gauge.uses(sum_)),
        of_run_(format_percent(sum_.seconds / gauge.total().seconds) + " of the run") {}

  Answer answer(std::optional<Resource> bound) const {
    if (!bound) return unknown();
    switch (*bound) {
      case Resource::gpu_starved:
        return starved_card();
      case Resource::ram_latency:
        return misses();
      case Resource::contention:
        return contention();
      case Resource::spinning:
        return spinning();
      case Resource::system_calls:
        return calls();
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

  /// Such as ", most in solve (solver.c:41)"; empty without samples.
  std::string most_in(std::optional<Resource> bound) const {
    const JudgedSpot* hottest = gauge_.code().hottest(sum_, bound);
    if (hottest == nullptr) return "";
    const std::string& line = hottest->spot->line;
    return fmt::format(", most in {}{}", short_function_name(function_name(*hottest->spot)),
                       line.empty() ? "" : " (" + line + ")");
  }

  std::string of_cpu_time(std::optional<Resource> bound) const {
    return format_percent(gauge_.times(gauge_.total())[bound] / gauge_.total().cpu_seconds()) + " of the CPU time";
  }

  Answer starved_card() const {
    const Use& use = *fullest(uses_, Resource::gpu);
    const auto host = gauge_.host_bound(sum_, uses_);
    const Answer meanwhile = answer(host);
    return {
        fmt::format("For {}, {} waits for the host and is only {} busy. The host's bound is {}: {}", of_run_,
                    card_name(use), format_percent(*use.share), bound_name(host), meanwhile.finding),
        "A faster card will not help. Let the host prepare the next work while the card runs. " + meanwhile.remedy};
  }

  Answer misses() const {
    const JudgedSpot* hottest = gauge_.code().hottest(sum_, Resource::ram_latency);
    std::string finding = fmt::format("{} goes to waits for scattered accesses to RAM{}.",
                                      of_cpu_time(Resource::ram_latency), most_in(Resource::ram_latency));
    if (hottest != nullptr)
      finding +=
          fmt::format(" They range over about {}.",
                      format_quantity(std::min(hottest->data_bytes, hottest->spot->data_bytes), unit::bytes));
    if (const auto latency = gauge_.limits().figure("ram.latency"))
      finding += fmt::format(" A miss takes {} here.", format_quantity(*latency, unit::seconds));
    return {finding, "Shrink or order the data, prefetch several look-ups at once, or ask for huge pages."};
  }

  Answer contention() const {
    const JudgedSpot* hottest = gauge_.code().hottest(sum_, Resource::contention);
    const Activity activity = hottest != nullptr ? hottest->spot->activity : Activity::atomic;
    const auto finding = [&](const char* what) {
      return fmt::format("{} goes to {}{}.", of_cpu_time(Resource::contention), what,
                         most_in(Resource::contention));
    };
    if (activity == Activity::shared_line)
      return {finding("cache lines that several CPUs keep writing"),
              "Give each thread's data a cache line of its own."};
    if (activity == Activity::atomic && run_.threads_seen < 2)
      return {finding("atomic operations"), "They are slow even in one thread. Do fewer, or plain ones."};
    return {finding("atomic operations and locks"),
            "Let each thread work on its own copy and merge at the end, or take locks less often."};
  }

  Answer spinning() const {
    const std::string finding =
        fmt::format("{} goes to busy waits{}.", of_cpu_time(Resource::spinning), most_in(Resource::spinning));
    if (run_.ranks.size() > 1) return {finding, "Even out the ranks' work, or send fewer and larger messages."};
    return {finding,
            "Even out the threads' work, or shorten what they wait for. A thread that sleeps would free its CPU."};
  }

  Answer calls() const {
    return {fmt::format("{} goes to system calls{}.", of_cpu_time(Resource::system_calls),
                        most_in(Resource::system_calls)),
            "Make fewer and larger calls, and copy less through the kernel. `strace -cf` counts them."};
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

  std::string ram_finding() const {
    const Use* use = fullest(uses_, Resource::ram_bandwidth);
    const JudgedSpot* stream = gauge_.code().hottest(sum_, Resource::ram_bandwidth);
    if (stream != nullptr && (use == nullptr || gauge_.bytes_source() == Source::samples)) {
      return fmt::format("{} goes to streams through RAM{}. That loop moves about {}, which {}keeps RAM {} full.",
                         of_cpu_time(Resource::ram_bandwidth), most_in(Resource::ram_bandwidth),
                         format_quantity(stream->cpus * *stream->ram_rate, unit::bandwidth),
                         stream->spot->allocation_rate > 0 ? "with the reads that its writes cause " : "",
                         format_percent(std::min(1.0, *stream->ram_share)));
    }
    if (use == nullptr) return of_cpu_time(Resource::ram_bandwidth) + " goes to streams through RAM.";
    return fmt::format("RAM traffic is {}{}, {} of the limit of {}, for {}.",
                       gauge_.bytes_source() == Source::counters ? "" : "about ",
                       format_quantity(use->value, use->unit), format_percent(*use->share), use->whole, of_run_);
  }

  Answer ram() const {
    const std::string finding = ram_finding();
    const JudgedSpot* stream = gauge_.code().hottest(sum_, Resource::ram_bandwidth);
    const double share =
        std::max(proven_share(uses_, Resource::ram_bandwidth), stream != nullptr ? *stream->ram_share : 0);
    const double cpus = std::max(1.0, sum_.busy_cpus());
    const std::string remedy = "Move fewer bytes, or work in blocks that fit the cache.";
    const double more =
        *gauge_.limits().ram_traffic(run_.cores) / *gauge_.limits().ram_traffic(cpus) / std::min(1.0, share);
    if (more < 1.25) return {finding, remedy + " More threads will not help."};
    if (run_.cores < 1.25 * cpus) return {finding, remedy};
    return {finding, fmt::format("{} All cores together could move up to {:.1f} times as much.", remedy,
                                 std::min(more, run_.cores / cpus))};
  }

  Answer sampled_core(const JudgedSpot& hottest) const {
    const Spot& spot = *hottest.spot;
    std::string finding =
        fmt::format("{} is the core's own work{}.", of_cpu_time(Resource::compute), most_in(Resource::compute));
    const std::string more_cores = "Do less work, or use more or faster cores.";
    const Limits& limits = gauge_.limits();
    const auto roof = limits.roof(spot.precision_bits, spot.vector_bits, 1);
    const auto peak = limits.flops(spot.precision_bits == 32 ? "fp32" : "fp64", 1);
    if (spot.precision_bits == 0 || hottest.user_seconds < 0.2 * sum_.cpu_seconds()) return {finding, more_cores};
    const std::string kind =
        spot.vector_bits == 0 ? "is scalar" : fmt::format("has {}-bit vectors", spot.vector_bits);
    finding += " That loop " + kind;
    if (spot.flop_rate > 0)
      finding += fmt::format(", and does about {} a core", format_quantity(*spot.flop_rate, unit::flops));
    if (roof) finding += fmt::format(" under a roof of {}", format_quantity(*roof, unit::flops));
    finding += ".";
    const bool is_narrow = spot.vector_bits == 0 || (roof && peak && *peak > 1.5 * *roof);
    if (!is_narrow) return {finding, more_cores};
    const std::string remedy = spot.vector_bits == 0 ? "Vectorise it" : "Compile it for this CPU's widest vectors";
    if (!peak) return {finding, remedy + "."};
    return {finding, fmt::format("{}, which raises the roof to {}.", remedy, format_quantity(*peak, unit::flops))};
  }

  Answer arithmetic() const {
    const JudgedSpot* hottest = gauge_.code().hottest(sum_, Resource::compute);
    const bool is_counted =
        gauge_.flops_source() == Source::counters && proven_share(uses_, Resource::compute) >= 0.5;
    if (hottest != nullptr && !is_counted) return sampled_core(*hottest);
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
    if (gauge_.code().any()) return unsure_samples();
    return {busy_cpus_text(sum_, run_), what_would_tell()};
  }

  Answer unsure_samples() const {
    std::vector<std::string> parts;
    for (const auto& [bound, seconds] : gauge_.times(sum_)) {
      if (bound && seconds > 0.1 * sum_.cpu_seconds())
        parts.push_back(fmt::format("{} has {}", name_of(*bound), format_percent(seconds / sum_.cpu_seconds())));
    }
    const std::string finding =
        busy_cpus_text(sum_, run_) + (parts.empty() ? "" : " Of the CPU time, " + listed(parts) + ".");
    const JudgedSpot* open = gauge_.code().hottest(sum_, std::nullopt);
    if (open == nullptr) return {finding, "No one bound has most of it."};
    const std::string where = short_function_name(function_name(*open->spot));
    if (open->ram_share) {
      return {fmt::format("{} {} keeps RAM about {} full.", finding, where, format_percent(*open->ram_share)),
              "That is too little to be its bound, and too much to be ruled out. Both the core and RAM matter."};
    }
    if (open->spot->activity == Activity::unread)
      return {fmt::format("{} The instructions of {} could not be read.", finding, where),
              "Hardware counters would tell."};
    if (open->spot->activity == Activity::unplaced)
      return {fmt::format("{} The addresses in {} could not be followed.", finding, where),
              "A longer run or hardware counters would tell."};
    const bool is_scatter = open->spot->activity == Activity::scatter;
    const bool lacks_limits = !gauge_.limits().figure("ram.latency") || !gauge_.limits().ram_reads(1);
    return {fmt::format("{} {} goes to {}{}. The data, about {}, lies at the edge of the last cache.", finding,
                        of_cpu_time(std::nullopt), is_scatter ? "scattered accesses" : "streams",
                        most_in(std::nullopt), format_quantity(open->data_bytes, unit::bytes)),
            lacks_limits ? "A result of `hwlimits run cpu memory` may tell which side it is on."
                         : "On either side, less data or a better order would help."};
  }

  std::string what_would_tell() const {
    const double kernel = sum_.cpu_seconds() > 0 ? sum_[key::system_seconds] / sum_.cpu_seconds() : 0;
    if (kernel >= 0.5)
      return format_percent(kernel) +
             " of the CPU time is the kernel's. `strace -cf` or `perf record` would tell why.";
    const auto brisk = instructions_a_cycle(sum_);
    if (!brisk || !sum_.has(key::flops) || !gauge_.bytes_source()) {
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
  const Interval& sum_;
  Uses uses_;
  std::string of_run_;
};

}  // namespace

std::string busy_cpus_text(const Interval& stretch, const Recording& run) {
  const double wanted = stretch.wanted_cpus();
  if (wanted >= 1.25 || wanted < 0.5)
    return fmt::format("{:.1f} of {} are busy.", std::min<double>(stretch.busy_cpus(), run.cpus),
                       counted(static_cast<std::size_t>(run.cpus), "CPU"));
  if (run.cores == 1) return "One thread is busy.";
  const auto idle = static_cast<std::size_t>(run.cores - 1);
  return fmt::format("One thread is busy, and {} {} idle.", counted(idle, "core"), idle == 1 ? "is" : "are");
}

std::string large_count_text(double count) {
  if (count >= 0.9995e9) return fmt::format("{:.1f} billion", count / 1e9);
  if (count >= 0.9995e6) return fmt::format("{:.1f} million", count / 1e6);
  return count >= 1e4 ? fmt::format("{:.0f},000", count / 1e3) : fmt::format("{:.0f}", count);
}

std::string short_function_name(const std::string& name) {
  // A C++ function's template arguments and parameters can fill a screen.
  std::string bare;
  int depth = 0;
  for (const char letter : replaced(name, "(anonymous namespace)::", "")) {
    const bool is_operator =
        bare.ends_with("operator") || bare.ends_with("operator<") || bare.ends_with("operator(");
    if (!is_operator && (letter == '<' || letter == '(')) ++depth;
    if (depth == 0) bare += letter;
    if (depth > 0 && (letter == '>' || letter == ')')) --depth;
  }
  if (bare != name && bare.find("operator") == std::string::npos) bare = trim(replaced(bare, " const", ""));
  return shortened(printable(bare.empty() ? name : bare), 48);
}

Answer answer_for(const Recording& run, const Gauge& gauge, std::optional<Resource> bound,
                  const Interval& stretch) {
  return PhaseWords(run, gauge, stretch).answer(bound);
}

}  // namespace hwlimits::profiling
