// Traces what self_sampled.cpp has stored on an emulated Arm, and prints each spot's activity, samples, bytes and
// FLOP a second: replay-arm-samples FILE.
#include <fmt/format.h>

#include <cstring>

#include "machine/files.hpp"
#include "rigs/profiled/stored_sample.hpp"
#include "tracing/tracer.hpp"

int main(int /*count*/, char** words) {
  using namespace hwlimits;
  const std::string file = read_up_to(words[1], GiB).value();
  std::array<std::uint64_t, 3> header{};
  std::memcpy(header.data(), file.data(), sizeof header);
  const auto [count, start, end] = header;
  const std::string_view memory = std::string_view(file).substr(sizeof header + count * sizeof(StoredSample));
  tracing::Reader read = [memory, start = start](tracing::Address address, std::span<char> into) {
    return address - start < memory.size() && memory.copy(into.data(), into.size(), address - start) > 0;
  };
  tracing::Tracer tracer(tracing::aarch64, {MiB, 8 * MiB, 8 * MiB}, [&](int /*process*/) { return read; });
  std::vector<ProgramEvent> events{CodeMapped{1, start, end - start}};
  for (std::size_t place = 0; place < count; ++place) {
    StoredSample stored{};
    std::memcpy(&stored, &file[sizeof header + place * sizeof stored], sizeof stored);
    events.emplace_back(ThreadSample{
        1, 1, 0, stored.seconds, stored.address, stored.registers, {stored.stack.begin(), stored.stack.end()}});
    if (events.size() == 50) tracer.add(std::exchange(events, {}), 0.01);
  }
  profiling::Recording run{.timeline = {{.samples = tracer.take_samples()}}};
  tracer.conclude(run);
  for (const auto& [place, samples] : run.timeline.front().samples) {
    const profiling::Spot& spot = run.spots[place];
    fmt::print("{} {} {} {}\n", profiling::activity_names[static_cast<std::size_t>(spot.activity)], samples,
               spot.data_bytes, spot.flop_rate.value_or(0));
  }
}
