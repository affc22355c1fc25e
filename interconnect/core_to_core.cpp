// How long a cache line takes from one core to another. The line's home slice matters, so each sample uses
// another address.
#include <atomic>

#include "harness/benchmark.hpp"
#include "harness/team.hpp"
#include "interconnect/pair_samples.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

const MetricSpec cpu_core_to_core_latency{.id = "cpu.core_to_core.latency",
                                          .unit = unit::seconds,
                                          .better = Better::lower,
                                          .label = "Core to core",
                                          .meaning = {"pairs"},
                                          .scatter = Scatter::placement,
                                          .remedy = {"The cores lie far apart, on several dies or sockets. Use a "
                                                     "CPU with fewer dies, or keep the program on one."},
                                          .rung = "Core to core",
                                          .is_round_trip = true};

const MetricSpec cpu_socket_to_socket_latency{.id = "cpu.socket_to_socket.latency",
                                              .unit = unit::seconds,
                                              .better = Better::lower,
                                              .label = "Socket to socket",
                                              .scatter = Scatter::placement,
                                              .remedy = {"Keep threads that share data on one socket."},
                                              .rung = "Socket to socket"};

/// Padded past the pair of lines that some prefetchers fetch together.
struct alignas(256) Line {
  std::atomic<std::uint64_t> turn{0};
};

/// The pairs grow with the square of the cores, so a large machine is sampled evenly.
Cpus chosen_cores(const Lab& lab) {
  Cpus all = lab.topology.cores();
  if (lab.topology.busy_cores().size() < 2) throw Skip("needs two cores");
  std::sort(all.begin(), all.end(), [](const Cpu& a, const Cpu& b) { return a.core < b.core; });
  const std::size_t count = std::min(all.size(), lab.by_effort<std::size_t>(16, 32, 64));
  Cpus chosen;
  for (std::size_t i = 0; i < count; ++i) chosen.push_back(all[i * all.size() / count]);
  return chosen;
}

/// No pause instruction: it would add its own latency.
void take_turns(Line& line, std::uint64_t first, std::uint64_t end) {
  for (std::uint64_t turn = first; turn < end; turn += 2) {
    std::uint64_t spins = 0;
    for (auto expected = turn; !line.turn.compare_exchange_weak(expected, turn + 1, std::memory_order_relaxed);
         expected = turn) {
      if (++spins == 1U << 29U) throw Error("the other core stopped answering");
    }
  }
}

double one_way_seconds(Team& pair, Line& line) {
  constexpr std::uint64_t warm_up = 200;
  constexpr std::uint64_t passes = 2000;
  line.turn = 0;
  double seconds = 0;
  pair.run([&](std::size_t member) {
    take_turns(line, member, warm_up);
    const double elapsed = seconds_for([&] { take_turns(line, warm_up + member, warm_up + passes); });
    if (member == 0) seconds = elapsed;
  });
  if (line.turn != warm_up + passes) throw WrongOutput("the cores lost count of their turns");
  return seconds / passes;
}

void measure(Lab& lab) {
  const Cpus cores = chosen_cores(lab);
  std::vector<Line> lines(61);
  std::size_t next_line = 0;
  PairSamples samples;
  for (auto first = cores.begin(); first != cores.end(); ++first) {
    for (auto second = first + 1; second != cores.end(); ++second) {
      Team pair({*first, *second});
      const Figure latency = lab.sample([&] { return one_way_seconds(pair, lines[next_line++ % lines.size()]); },
                                        cores.size() <= 4 ? lines.size() : std::min(lab.samples(), min_samples));
      samples.add(*first, *second, latency.samples);
      lab.record(cpu_core_to_core_latency.id, latency, {},
                 Place::pair(Place::cpu(first->id), Place::cpu(second->id)));
    }
  }
  Fields conditions{{"cores", cores.size()}, {"operation", "compare-and-swap"}};
  if (!samples.across.empty()) {
    lab.record(cpu_socket_to_socket_latency.id, median_of(samples.across), conditions);
    conditions["pairs"] = samples.within.empty() ? "across sockets" : "within a socket";
  }
  lab.record(cpu_core_to_core_latency.id, median_of(samples.headline()), conditions);
}

Plan plan(const Lab& lab) {
  const auto cores = static_cast<double>(chosen_cores(lab).size());
  const double seconds = 0.03 + 0.9e-3 * cores * cores;
  return {.seconds = seconds, .repeat_seconds = seconds};
}

}  // namespace

Benchmark define_benchmark() {
  return {.id = "cpu-core-to-core",
          .topic = "cpu",
          .summary = "Latency between each pair of cores",
          .method =
              "Two pinned threads take turns on one cache line with compare-and-swap; the figure is half a round "
              "trip, so each pair is measured once. Up to 32 cores are sampled. The headline is the median over "
              "the pairs within a socket, and those across sockets give a figure of their own.",
          .plan = plan,
          .experiments = {{"pairs", measure, {cpu_core_to_core_latency, cpu_socket_to_socket_latency}}}};
}

}  // namespace hwlimits
