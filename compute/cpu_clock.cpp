// The clock that one busy core really runs at. Timing N additions against 2N cancels the timer's own cost.
#include "compute/core_clock.hpp"
#include "harness/benchmark.hpp"

namespace hwlimits {
namespace {

void measure(Lab& lab) {
  lab.on_each_core_kind([&](const Cpu&) {
    const auto loops = calibrate(addition_seconds, lab.sample_seconds(2e-3));
    // A governor needs some tens of milliseconds to raise the clock.
    for (int i = 0; i < 40; ++i) addition_seconds(loops);
    const auto seconds_each = [&](double (*chain)(std::uint64_t)) {
      // An interruption only ever adds time, and the difference would double it.
      const auto undisturbed = [&](std::uint64_t count) {
        return std::min({chain(count), chain(count), chain(count)});
      };
      return (undisturbed(2 * loops) - undisturbed(loops)) / static_cast<double>(loops * chain_length);
    };
    const Figure clock = lab.sample([&] { return 1 / seconds_each(addition_seconds); });
    lab.record("cpu.clock", clock, {{"multiply_cycles", seconds_each(multiplication_seconds) * clock.value}});
  });
}

}  // namespace

Benchmark define_benchmark() {
  return {
      .id = "cpu-clock",
      .topic = "cpu",
      .summary = "The core clock, measured",
      .method =
          "Times a chain of dependent register additions, one cycle each, on one pinned core: 2N of them less N. "
          "A chain of multiplications cross-checks it and should take a whole number of cycles.",
      .plan =
          [](const Lab& lab) {
            return Plan{.seconds = 0.5 * static_cast<double>(lab.topology.one_of_each_kind().size())};
          },
      .experiments = {{"clock", measure, {{"cpu.clock", unit::hertz, Better::higher, "Core clock"}}}}};
}

}  // namespace hwlimits
