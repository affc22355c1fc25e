#include "profile/code_watch.hpp"

#include <cmath>

#include "machine/clock.hpp"
#include "machine/program_sampler.hpp"
#include "support/error.hpp"
#ifdef HWLIMITS_TRACING
#include "tracing/tracer.hpp"
#endif

namespace hwlimits::profiling {

#ifdef HWLIMITS_TRACING

struct CodeWatch::State {
  State(int process, const CacheSizes& caches) : sampler(process), tracer(instruction_set(), caches, memory_of) {}

  void read() {
    // Glances take this share of one CPU's time, and at first a little more, so that a short run has enough.
    constexpr double glancing_share = 0.005;
    constexpr double first_seconds = 0.3;
    if (rests || duty < 1) {
      rests = !rests;
      sampler.rest(rests);
    }
    const double now = now_seconds();
    const double share = now - started < first_seconds ? 3 * glancing_share : glancing_share;
    tracer.add(sampler.take(), share * std::min(now - std::exchange(read_at, now), first_seconds));
  }

  // The kernel sets a thread's clocks each time it runs. In a guest that took 1 to 3 µs, so for threads that sleep
  // and wake all the time, the clocks run only for a part of each period.
  void add_to(Interval& interval) {
    constexpr double seconds_a_turn = 3e-6;
    constexpr double affordable_share = 0.015;
    constexpr double least_duty = 0.04;
    interval.samples = tracer.take_samples();
    const double cost = seconds_a_turn * interval[key::turns] / std::max(interval.cpu_seconds(), interval.seconds);
    duty = cost > affordable_share ? std::max(least_duty, affordable_share / cost) : 1;
  }
  double patience() const { return ProgramSampler::seconds_between_takes * (rests ? 1 - duty : duty); }
  void conclude(Recording& run) { tracer.conclude(run); }

  static const tracing::InstructionSet& instruction_set() {
#ifdef __x86_64__
    return tracing::x86_64;
#else
    return tracing::aarch64;
#endif
  }

  static tracing::Reader memory_of(int process) {
    return [process](tracing::Address address, std::span<char> into) {
      return read_memory_of(process, address, into);
    };
  }

  ProgramSampler sampler;
  tracing::Tracer tracer;
  double started = now_seconds();
  double read_at = started;
  /// The share of the time for which the clocks run.
  double duty = 1;
  bool rests = false;
};

#else

struct CodeWatch::State {
  State(int /*process*/, const CacheSizes& /*caches*/) {
    throw Skip("this hwlimits was built without libdw, or without its decoder (Zydis 4, or Capstone on Arm)");
  }
  void read() {}
  static double patience() { return HUGE_VAL; }
  void add_to(Interval& /*interval*/) {}
  void conclude(Recording& /*run*/) {}

  double duty = 1;
};

#endif

CodeWatch::CodeWatch(int process, const CacheSizes& caches) {
  try {
    state_ = std::make_unique<State>(process, caches);
  } catch (const Skip& skip) {
    fault_ = skip.what();
  }
}

CodeWatch::~CodeWatch() = default;

double CodeWatch::patience() const { return state_ ? state_->patience() : HUGE_VAL; }

bool CodeWatch::is_pulsed() const { return state_ && state_->duty < 1; }

void CodeWatch::read() {
  if (state_) state_->read();
}

void CodeWatch::add_to(Interval& interval) {
  if (state_) state_->add_to(interval);
}

void CodeWatch::conclude(Recording& run) {
  run.sampling_fault = fault_;
  if (state_) state_->conclude(run);
}

}  // namespace hwlimits::profiling
