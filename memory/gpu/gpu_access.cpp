// What an access pattern costs: stride, misalignment, word size and occupancy. Rates count useful bytes, so they
// fall where the memory system moves bytes that nobody asked for.
#include "harness/gpu.hpp"

namespace hwlimits {
namespace {

struct Array {
  explicit Array(Lab& lab) : gpu(lab.shared<Gpu>()) {}

  Gpu& gpu;
  // Wide strides touch few of an array's bytes, which must still overflow the cache.
  Bytes size = gpu.lab.verifying() ? MiB : gpu.array_size(1);
  std::unique_ptr<Buffer> buffer = gpu.filled(size, 1);

  /// Enough to overflow the cache, without the time that the whole array takes.
  Bytes part() const { return gpu.lab.verifying() ? 32 * KiB : std::clamp(gpu.uncached_size(), size / 4, size); }
};

Figure checked_rate(const Array& array, Words words, const std::function<void(const Buffer& checksum)>& launch) {
  const Gpu& gpu = array.gpu;
  const std::uint32_t sum = gpu.verify(*array.buffer, words, 1, "filling an array");
  Checksum checksum(gpu);
  Figure rate = gpu.rate(
      4 * static_cast<double>(words.count), [&] { launch(checksum.expecting(sum)); }, gpu.lab.point_samples(),
      3e-3);
  checksum.verify("an access-pattern kernel");
  return rate;
}

/// Reads elements of `width` bytes across `span` bytes. Only 4-byte elements take a stride or an offset.
Figure access_rate(const Array& array, Bytes span, std::uint32_t width, std::uint32_t stride,
                   std::uint32_t offset) {
  const Gpu& gpu = array.gpu;
  std::uint32_t rounds = gpu.block_size() == 1 ? 512 : 8;
  if (gpu.lab.verifying()) rounds = 1;
  const std::uint64_t tile = std::uint64_t{8} * rounds * gpu.block_size();
  const Shape shape{(span / width - offset) / stride / tile, gpu.block_size()};
  return checked_rate(array, {shape.blocks * tile * width / 4, stride, offset}, [&](const Buffer& checksum) {
    gpu.launch(fmt::format("access_{}", width), shape, {*array.buffer, rounds, stride, offset, checksum});
  });
}

Curve& start_curve(const Array& array, CurveId id, const char* label, const char* x_unit, Bytes span) {
  return array.gpu.lab.record({.id = id,
                               .label = label,
                               .x_unit = x_unit,
                               .unit = unit::bandwidth,
                               .conditions = array.gpu.working_set(span)});
}

void measure_stride(Lab& lab) {
  const auto& array = lab.shared<Array>();
  Curve& curve =
      start_curve(array, "gpu.stride", "Reads against the stride in 4-byte words", unit::number, array.size);
  for (std::uint32_t stride = 1; stride <= 128; stride *= 2) {
    const Bytes span = std::min(array.size, array.part() * stride);
    curve.points.push_back({static_cast<double>(stride), access_rate(array, span, 4, stride, 0)});
  }
}

void measure_misalignment(Lab& lab) {
  const auto& array = lab.shared<Array>();
  Curve& curve = start_curve(array, "gpu.offset", "Reads of 4-byte words against their offset from alignment",
                             unit::bytes, array.part());
  for (const std::uint32_t offset : {0, 1, 2, 4, 8, 12, 16, 24, 31, 32}) {
    curve.points.push_back({4.0 * offset, access_rate(array, array.part(), 4, 1, offset)});
  }
}

void measure_word_size(Lab& lab) {
  const auto& array = lab.shared<Array>();
  Curve& curve =
      start_curve(array, "gpu.word_size", "Reads against the bytes in one load", unit::bytes, array.part());
  for (const std::uint32_t width : {1, 2, 4, 8, 16}) {
    // A CPU that loads single bytes needs too long for the whole array, and no cache can help it.
    const Bytes span = array.gpu.block_size() == 1 && width < 4 ? array.part() / 4 : array.part();
    curve.points.push_back({static_cast<double>(width), access_rate(array, span, width, 1, 0)});
  }
}

/// A grid that fits on the card at once spreads evenly over its units, so its size sets the occupancy.
void measure_occupancy(Lab& lab) {
  const auto& array = lab.shared<Array>();
  const Gpu& gpu = array.gpu;
  const bool cpu = gpu.info.kind == DeviceKind::cpu;
  std::uint32_t most = cpu ? 8 : gpu.info.threads_per_unit.value_or(2048);
  if (lab.verifying()) most = 128;
  const std::uint32_t units = lab.verifying() ? 2 : gpu.info.units;
  for (const std::uint32_t loads : {1, 4}) {
    Curve& curve = start_curve(array, loads == 1 ? CurveId("gpu.occupancy.1") : CurveId("gpu.occupancy.4"),
                               "Reads against the threads on each unit", unit::number, array.part());
    curve.conditions["loads_in_flight"] = loads;
    for (const Bytes threads : size_sweep(gpu.block_size() == 1 ? 1 : 64, most, cpu ? 1 : 2)) {
      std::uint32_t block = threads % 32 == 0 ? 32 : 1;
      if (threads % 128 == 0) block = 128;
      const Shape shape{units * threads / block, block};
      const auto rounds = static_cast<std::uint32_t>(array.part() / (shape.total() * loads * 16));
      if (rounds == 0) break;
      const Figure rate = checked_rate(array, {shape.total() * loads * rounds * 4}, [&](const Buffer& checksum) {
        gpu.launch(fmt::format("stream_read_{}", loads), shape, {*array.buffer, rounds, checksum});
      });
      curve.points.push_back({static_cast<double>(threads), rate});
    }
  }
}

}  // namespace

Benchmark define_benchmark() {
  return {.id = "gpu-access",
          .topic = "gpu",
          .scope = Scope::each_device,
          .summary = "The cost of stride, misalignment, small words and low occupancy",
          .method =
              "Reads an array far larger than the last cache in each pattern, and counts only the bytes asked for. "
              "Occupancy is set by a grid that is resident all at once. Every launch is verified by checksum.",
          .plan = [](const Lab&) { return Plan{.seconds = 1.5, .solo_share = stays_on_card}; },
          .experiments = {{"stride", measure_stride},
                          {"misalignment", measure_misalignment},
                          {"word_size", measure_word_size},
                          {"occupancy", measure_occupancy}}};
}

}  // namespace hwlimits
