// Samples itself, where an emulator has no perf events: self-sampled NAME FILE. The file gets its static memory and
// its samples, for replay_arm_samples.cpp. It prints the FLOP that it did, and the seconds. Link it statically.
#include <ucontext.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <string>

#include "rigs/profiled/stored_sample.hpp"

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): the linker calls them so.
extern "C" char __executable_start[], _end[];

namespace {

std::array<StoredSample, 4000> samples;
std::atomic<std::size_t> taken = 0;
timer_t timer;
constexpr int edge = 64;
std::array<std::array<double, std::size_t{edge} * edge>, 3> matrices;
std::array<std::uint64_t, 1 << 23> table;
std::atomic<long> counter = 0;

double seconds_now() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

void set_timer() {
  const itimerspec next{{}, {0, 150'000 + static_cast<long>(taken * 7919 % 600) * 1000}};
  timer_settime(timer, 0, &next, nullptr);
}

/// The clock leaves out the time of the samples themselves.
double sampling_seconds = 0;

void take_sample(int /*signal*/, siginfo_t* /*about*/, [[maybe_unused]] void* context) {
  const double now = seconds_now();
  StoredSample& sample = samples[taken];
  sample.seconds = now - sampling_seconds;
#ifdef __aarch64__
  const mcontext_t& state = static_cast<ucontext_t*>(context)->uc_mcontext;
  std::memcpy(sample.registers.data(), state.regs, sizeof state.regs);
  sample.registers[31] = state.sp;
  sample.address = state.pc;
  std::memcpy(sample.stack.data(), reinterpret_cast<const void*>(state.sp), sample.stack.size());
#endif
  if (++taken < samples.size()) set_timer();
  sampling_seconds += seconds_now() - now;
}

__attribute__((noinline)) void product(double* c, const double* a, const double* b, int size) {
  for (int i = 0; i < size; ++i) {
    for (int k = 0; k < size; ++k) {
      for (int j = 0; j < size; ++j) c[i * size + j] += a[i * size + k] * b[k * size + j];
    }
  }
}

__attribute__((noinline)) std::uint64_t chase(std::uint64_t place) {
  for (int i = 0; i < 10'000; ++i) place = table[place];
  return place;
}

}  // namespace

int main(int /*count*/, char** words) {
  const std::string kind = words[1];
  for (std::size_t i = 0; i < table.size(); ++i)
    table[i] = (i * 6364136223846793005 + 1442695040888963407) % table.size();
  struct sigaction action {};
  action.sa_sigaction = take_sample;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGALRM, &action, nullptr);
  timer_create(CLOCK_MONOTONIC, nullptr, &timer);
  const double start = seconds_now();
  set_timer();
  long products = 0;
  volatile int size = edge;
  volatile std::uint64_t place = 0;
  if (kind == "product") {
    for (; taken < samples.size(); ++products)
      product(matrices[0].data(), matrices[1].data(), matrices[2].data(), size);
  }
  while (kind == "chase" && taken < samples.size()) place = chase(place);
  if (kind == "atomic") {
    while (taken < samples.size()) ++counter;
  }
  while (taken.load(std::memory_order_relaxed) < samples.size()) continue;
  std::printf("%g %g\n", 2.0 * edge * edge * edge * static_cast<double>(products),
              seconds_now() - start - sampling_seconds);

  // The loop that polls must find its flag as it was.
  taken = 0;
  FILE* file = std::fopen(words[2], "wb");
  const std::array<std::uint64_t, 3> header{samples.size(), reinterpret_cast<std::uint64_t>(__executable_start),
                                            reinterpret_cast<std::uint64_t>(_end)};
  std::fwrite(header.data(), sizeof header, 1, file);
  std::fwrite(samples.data(), sizeof samples, 1, file);
  for (std::uint64_t page = header[1]; page < header[2]; page += 4096) {
    // The gap between two segments cannot be read, and is left as a hole.
    std::fflush(file);
    const long place_in_file = static_cast<long>(sizeof header + sizeof samples + page - header[1]);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    if (pwrite(fileno(file), reinterpret_cast<const void*>(page), 4096, place_in_file) < 0) continue;
  }
  return std::fclose(file);
}
