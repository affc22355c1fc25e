// Device memory bandwidth. What limits a streaming kernel is the bytes in flight, and the best mix of loads per
// thread, block size and tile length differs by card and by operation, so each operation searches for its own.
#include "harness/gpu.hpp"

namespace hwlimits {
namespace {

enum class Operation { read, write, copy, triad };

struct Variant {
  /// 0 stands for the driver's own copy.
  std::uint32_t loads;
  std::uint32_t threads;
  std::uint32_t rounds;
  bool is_non_temporal = false;

  std::string kernel(const std::string& operation) const {
    return fmt::format("stream_{}_{}{}", operation, loads, is_non_temporal ? "_once" : "");
  }
  Bytes tile() const { return Bytes{16} * loads * threads * rounds; }
  std::string describe() const {
    if (loads == 0) return "the driver's copy";
    return fmt::format("{} x 16 B in flight, {} threads a block, {} tiles{}", loads, threads, format_bytes(tile()),
                       is_non_temporal ? ", non-temporal" : "");
  }
};

constexpr std::uint32_t seed_b = 1;
constexpr std::uint32_t seed_c = 2;
constexpr std::uint32_t seed_written = 3;
constexpr std::uint32_t seed_poison = 4;

struct Arrays {
  explicit Arrays(Lab& lab) : gpu(lab.shared<Gpu>()) {}

  Gpu& gpu;
  Bytes size = gpu.array_size(3);
  std::unique_ptr<Buffer> a = gpu.filled(size, seed_poison);
  std::unique_ptr<Buffer> b = gpu.filled(size, seed_b);
  std::unique_ptr<Buffer> c = gpu.filled(size, seed_c);
};

std::vector<Variant> variants(const Gpu& gpu, Operation operation, const std::string& name) {
  std::vector<std::uint32_t> rounds{1, 4};
  // Each read thread ends with an atomic add, which a longer tile pays for.
  if (operation == Operation::read) rounds = {4, 16, 64};
  if (gpu.block_size() == 1) rounds = {4096};
  if (gpu.lab.verifying()) rounds = {2};
  std::vector<Variant> found;
  if (operation == Operation::copy) found.push_back({0, 0, 0});
  if (operation == Operation::read && gpu.info.kind == DeviceKind::cpu) {
    for (const std::uint32_t count : gpu.lab.verifying() ? rounds : std::vector{256U, 2048U, 16384U})
      found.push_back({16, gpu.block_size(), count});
  }
  for (const bool is_non_temporal : {false, true}) {
    for (const std::uint32_t loads : {1, 2, 4, 8}) {
      const std::string kernel = Variant{loads, 0, 0, is_non_temporal}.kernel(name);
      if (is_non_temporal && gpu.device->find_kernel(kernel) == nullptr) continue;
      for (const std::uint32_t threads : gpu.block_sizes()) {
        if (threads > gpu.kernel(kernel).max_block) continue;
        for (const std::uint32_t count : rounds) found.push_back({loads, threads, count, is_non_temporal});
      }
    }
  }
  return found;
}

/// Runs one operation over the first `size` bytes of the arrays, and checks it.
class Trial {
 public:
  Trial(Arrays& arrays, Operation operation, std::string name, Bytes size)
      : arrays_(arrays),
        gpu_(arrays.gpu),
        operation_(operation),
        name_(std::move(name)),
        size_(size),
        checksum_(gpu_) {
    if (operation == Operation::read) sum_ = gpu_.verify(*arrays.b, {size / 4}, seed_b, "filling an array");
    gpu_.fill(*arrays.a, seed_poison);
  }

  void enqueue(const Variant& variant) {
    const Buffer& a = *arrays_.a;
    const Buffer& b = *arrays_.b;
    if (variant.loads == 0) return gpu_.stream->copy(a, b, size_);
    const std::string kernel = variant.kernel(name_);
    const Shape shape{size_ / variant.tile(), variant.threads};
    switch (operation_) {
      case Operation::read:
        return gpu_.launch(kernel, shape, {b, variant.rounds, checksum_.expecting(sum_)});
      case Operation::write:
        return gpu_.launch(kernel, shape, {a, variant.rounds, seed_written});
      case Operation::copy:
        return gpu_.launch(kernel, shape, {a, variant.rounds, b});
      case Operation::triad:
        return gpu_.launch(kernel, shape, {a, variant.rounds, b, *arrays_.c, -1.0F});
    }
  }

  void verify() {
    const std::string what = fmt::format("the {} kernel", name_);
    if (operation_ == Operation::read) return checksum_.verify(what);
    gpu_.verify(*arrays_.a, {size_ / 4}, operation_ == Operation::write ? seed_written : seed_b, what,
                operation_ == Operation::triad ? seed_c : 0);
  }

 private:
  Arrays& arrays_;
  Gpu& gpu_;
  Operation operation_;
  std::string name_;
  Bytes size_;
  Checksum checksum_;
  std::uint32_t sum_ = 0;
};

void measure(Lab& lab, Operation operation, const std::string& name, int arrays_moved) {
  auto& arrays = lab.shared<Arrays>();
  const Gpu& gpu = arrays.gpu;
  const auto candidates = variants(gpu, operation, name);
  if (lab.verifying()) {
    for (const auto& variant : candidates) {
      Trial trial(arrays, operation, name, arrays.size);
      trial.enqueue(variant);
      trial.verify();
    }
    return;
  }

  Trial search(arrays, operation, name, std::clamp(gpu.uncached_size(), arrays.size / 2, arrays.size));
  gpu.warm_up([&] { search.enqueue(candidates.back()); });
  const Variant winner = fastest(candidates, [&](const Variant& variant) {
    // The first launch fills the queue and, on some drivers, compiles for this block size.
    search.enqueue(variant);
    return 1 / gpu.seconds([&] { search.enqueue(variant); });
  });

  Trial afresh(arrays, operation, name, arrays.size);
  const Figure rate = gpu.rate(
      static_cast<double>(arrays.size) * arrays_moved, [&] { afresh.enqueue(winner); }, lab.samples());
  afresh.verify();
  Metric& metric = lab.record("gpu.bandwidth." + name, rate, gpu.working_set(arrays.size));
  metric.conditions["kernel"] = winner.describe();
  metric.limit = lab.options.gpu_memory_peak ? lab.options.gpu_memory_peak : gpu.info.memory_peak;
}

Experiment experiment(Operation operation, const std::string& name, int arrays_moved) {
  const bool is_triad = operation == Operation::triad;
  const MetricSpec bandwidth{.id = "gpu.bandwidth." + name,
                             .unit = unit::bandwidth,
                             .better = Better::higher,
                             .label = "Device memory " + name,
                             .headline = is_triad ? Headline::in_specs : Headline::no,
                             .remedy = remedy::slow_gpu,
                             .cell = {"Device", "memory", name},
                             .roof = {RoofKind::memory, "Device memory"},
                             .column = is_triad ? "GPU triad" : ""};
  return {name, [=](Lab& lab) { measure(lab, operation, name, arrays_moved); }, {bandwidth}};
}

}  // namespace

Benchmark define_benchmark() {
  return {
      .id = "gpu-bandwidth",
      .topic = "gpu",
      .scope = Scope::each_device,
      .summary = "Device memory bandwidth: read, write, copy and triad",
      .method =
          "Streams hashed arrays far larger than the last cache with 16-byte accesses. Searches loads in "
          "flight, block size, tile length and non-temporal accesses, then times the winner afresh. Copy counts "
          "two arrays and triad three. Reads are verified by checksum, the rest word by word.",
      .plan = [](const Lab&) { return Plan{.seconds = 2.8, .solo_share = stays_on_card}; },
      .experiments = {experiment(Operation::read, "read", 1), experiment(Operation::write, "write", 1),
                      experiment(Operation::copy, "copy", 2), experiment(Operation::triad, "triad", 3)}};
}

}  // namespace hwlimits
