// A card takes turns at three loads: matrix products, which draw the most power, FP32 multiply-adds, and a pattern
// over most of its memory. A wrong answer is counted, and the load goes on.
#include "compute/gpu/burn_gpu.hpp"

#include <numeric>

#include "compute/gpu/intensity_load.hpp"
#include "compute/gpu/random_matrices.hpp"
#include "harness/pattern.hpp"
#include "harness/sustain.hpp"
#include "protocol/reading.hpp"

namespace hwlimits {
namespace {

/// The card never waits long for the host, and a display's watchdog never fires.
constexpr double batch_seconds = 20e-3;

struct CheckedWork {
  /// In FLOP or bytes.
  double amount;
  bool is_right;
};

bool passes(const std::function<void()>& verify) {
  try {
    verify();
    return true;
  } catch (const WrongOutput&) {
    return false;
  }
}

/// How many of these fill a batch.
std::uint64_t batch_of(const Gpu& gpu, const std::function<void()>& enqueue) {
  // The first launch loads the code.
  gpu.seconds(enqueue);
  const double seconds = seconds_for([&] { gpu.seconds(enqueue); });
  return static_cast<std::uint64_t>(std::clamp(batch_seconds / seconds, 1.0, 1000.0));
}

class VectorLoad {
 public:
  explicit VectorLoad(const Gpu& gpu) : gpu_(gpu) {
    // Long enough to fill every unit, and no longer than a batch.
    const Bytes most = gpu.fitting_size(256 * MiB, 3);
    for (Bytes size = 2 * IntensityLoad::tile(gpu); size <= most && (!load_ || batch_ > 8); size *= 4) {
      array_ = gpu.device->allocate(size);
      restart();
      batch_ = batch_of(gpu, [&] { load_->enqueue(); });
    }
  }

  CheckedWork run_batch() {
    for (std::uint64_t i = 0; i < batch_; ++i) load_->enqueue();
    const CheckedWork work{static_cast<double>(batch_) * load_->flop(), passes([&] { load_->verify(); })};
    if (!work.is_right) restart();
    return work;
  }

 private:
  void restart() {
    gpu_.fill(*array_, 1);
    load_.emplace(gpu_, *array_, array_->size, 1024);
  }

  const Gpu& gpu_;
  std::unique_ptr<Buffer> array_;
  std::optional<IntensityLoad> load_;
  std::uint64_t batch_ = 1;
};

/// FP16 products of random matrices. The host checks a sample of the first, and the words of each later one must
/// have the first one's sum.
class MatrixLoad {
 public:
  /// Throws Skip where the library has no such product.
  MatrixLoad(const Gpu& gpu, const BlasLt& library, std::uint64_t edge)
      : gpu_(gpu),
        workspace_(gpu.device->allocate(gpu.fitting_size(32 * MiB, 3))),
        matrices_(gpu, MatrixType::fp16, {{edge, edge, edge}}),
        gemm_(library, MatrixType::fp16, {edge, edge, edge}, matrices_.with(*workspace_), 1),
        checksum_(std::in_place, gpu) {
    if (gemm_.algorithms() == 0 || !gemm_.try_enqueue(0))
      throw Skip("the library has no FP16 product for this card");
    matrices_.verify(gemm_.shape);
    const auto slots = gpu.zeroed(checksum_slots * sizeof(std::uint32_t));
    add_result_to(*slots);
    const auto parts = gpu.download<std::uint32_t>(*slots);
    sum_ = std::accumulate(parts.begin(), parts.end(), 0U);
    batch_ = batch_of(gpu, [&] { enqueue(); });
  }

  std::uint64_t batch() const { return batch_; }

  CheckedWork run_batch() {
    for (std::uint64_t i = 0; i < batch_; ++i) enqueue();
    const bool is_right = passes([&] { checksum_->verify("a matrix product"); });
    if (!is_right) checksum_.emplace(gpu_);
    return {static_cast<double>(batch_) * gemm_.shape.flop(), is_right};
  }

 private:
  void enqueue() {
    matrices_.spoil_result();
    gemm_.enqueue(0);
    add_result_to(checksum_->expecting(sum_));
  }

  /// With no steps, this kernel only adds up the words. Each thread takes 64 bytes.
  void add_result_to(const Buffer& slots) const {
    const Buffer& result = matrices_.with(*workspace_).c;
    gpu_.launch("intensity_1", {result.size / 64 / gpu_.block_size(), gpu_.block_size()},
                {result, 1U, 0U, 1.0F, 1.0F, slots});
  }

  const Gpu& gpu_;
  std::unique_ptr<Buffer> workspace_;
  RandomMatrices matrices_;
  Gemm gemm_;
  std::optional<Checksum> checksum_;
  std::uint32_t sum_ = 0;
  std::uint64_t batch_ = 1;
};

/// The largest that fits and is brief. Null where there is none. Only cuBLAS promises the same bits every time.
std::unique_ptr<MatrixLoad> matrix_load_for(const Gpu& gpu, std::optional<BlasLt>& library) {
  if (gpu.lab.place.family() != "cuda") return nullptr;
  std::unique_ptr<MatrixLoad> load;
  try {
    library.emplace(gpu);
    for (std::uint64_t edge = 128; edge <= 8192 && 24 * edge * edge <= gpu.room() && (!load || load->batch() >= 8);
         edge *= 2)
      load = std::make_unique<MatrixLoad>(gpu, *library, edge);
  } catch (const Skip&) {
    return load;
  }
  return load;
}

class MemoryLoad {
 public:
  /// Takes all the room that is left.
  explicit MemoryLoad(const Gpu& gpu) : gpu_(gpu) {
    const Bytes room = gpu.room();
    const Bytes size = gpu.fitting_size(gpu.info.kind == DeviceKind::discrete ? 512 * MiB : 32 * MiB, 1);
    for (Bytes taken = 0; arrays_.empty() || taken + size <= room; taken += size) {
      arrays_.push_back(gpu.filled(size, seed_of(arrays_.size())));
      LiveReading{gpu.lab.place}.print();
    }
  }

  /// Checks the next array, and gives it a new pattern.
  CheckedWork run_batch() {
    const Buffer& array = *arrays_[visits_ % arrays_.size()];
    const bool is_right = passes([&] { gpu_.verify(array, {array.size / 4}, seed_of(visits_), "memory"); });
    gpu_.fill(array, seed_of(visits_ + arrays_.size()));
    ++visits_;
    return {2.0 * static_cast<double>(array.size), is_right};
  }

  Bytes bytes_covered() const { return std::min(visits_, arrays_.size()) * arrays_.front()->size; }

 private:
  static std::uint32_t seed_of(std::size_t visit) { return static_cast<std::uint32_t>(visit + 1); }

  const Gpu& gpu_;
  std::vector<std::unique_ptr<Buffer>> arrays_;
  std::size_t visits_ = 0;
};

}  // namespace

void burn_card(Lab& lab, const std::string& /*role*/) {
  const Gpu gpu(lab);
  LiveReading reading{lab.place};
  std::optional<BlasLt> library;
  std::unique_ptr<MatrixLoad> matrices;
  std::optional<VectorLoad> vectors;
  // Each batch is one answer, or one read.
  const auto run_for = [&](double seconds, auto& load, const std::string& kind) {
    const double started = now_seconds();
    double amount = 0;
    do {
      const CheckedWork work = load.run_batch();
      amount += work.amount;
      ++reading.values[kind];
      if (!work.is_right) ++reading.values["wrong_" + kind];
    } while (now_seconds() < started + seconds);
    gpu.stream->wait();
    return amount / (now_seconds() - started);
  };
  try {
    matrices = matrix_load_for(gpu, library);
    if (matrices) reading.values["matrix_load"] = 1;
    vectors.emplace(gpu);
    MemoryLoad memory(gpu);
    const auto compute = [&](auto& load) {
      return [&](double seconds) { reading.values["flops"] = run_for(seconds, *load, "answers"); };
    };
    const auto stream = [&](double seconds) {
      reading.values["bandwidth"] = run_for(seconds, memory, "reads");
      reading.values["memory_size"] = static_cast<double>(memory.bytes_covered());
      reading.print();
    };
    std::vector<LoadTurn> turns{{matrices ? 0.15 : 0.7, compute(vectors)}, {0.3, stream}};
    if (matrices) turns.insert(turns.begin() + 1, {0.55, compute(matrices)});
    hold_load(lab, burn_round_seconds(sustain_seconds(lab)), turns);
  } catch (const WrongOutput&) {
    // A card that cannot even set a load up gets no further.
    ++reading.values["wrong_answers"];
    reading.print();
    throw;
  }
}

}  // namespace hwlimits
