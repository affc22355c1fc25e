// The clock that one busy core really runs at. Timing N additions against 2N cancels the timer's own cost.
#include "harness/benchmark.hpp"
#include "machine/core_clock.hpp"

namespace hwlimits {
namespace {

const MetricSpec cpu_clock{.id = "cpu.clock",
                           .unit = unit::hertz,
                           .better = Better::higher,
                           .label = "Core clock",
                           .headline = Headline::on_pages,
                           .remedy = remedy::slow_cpu};

void measure(Lab& lab) {
  lab.on_each_core_kind([&](const Cpu&) {
    const auto loops = calibrate(addition_seconds, lab.sample_seconds(0.1e-3));
    // A governor needs some tens of milliseconds to raise the clock.
    addition_seconds(500 * loops);
    const auto seconds_each = [&](double (*chain)(std::uint64_t)) {
      // An interruption only ever adds time, and the difference would double it.
      const auto undisturbed = [&](std::uint64_t count) {
        return std::min({chain(count), chain(count), chain(count)});
      };
      return (undisturbed(2 * loops) - undisturbed(loops)) / static_cast<double>(loops * chain_length);
    };
    const Figure clock = lab.calm_sample([&] { return 1 / seconds_each(addition_seconds); });
    lab.record(cpu_clock.id, clock, {{"multiply_cycles", seconds_each(multiplication_seconds) * clock.value}});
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
            const double seconds = 0.08 * static_cast<double>(lab.topology.one_of_each_kind().size());
            return Plan{.seconds = seconds, .repeat_seconds = seconds};
          },
      .experiments = {{"clock", measure, {cpu_clock}}}};
}

}  // namespace hwlimits
