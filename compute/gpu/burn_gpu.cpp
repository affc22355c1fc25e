// A card takes turns at its loads: FP32 multiply-adds, its matrix instruction, the library's matrix products, which
// draw the most power, and a pattern over most of its memory. A wrong answer is counted, and the load goes on.
#include "compute/gpu/burn_gpu.hpp"

#include <numeric>

#include "compute/gpu/instruction_load.hpp"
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

/// It needs no library, and so loads every card whose matrix units gpu-matrix knows.
class UnitLoad {
 public:
  explicit UnitLoad(const Gpu& gpu) : load_(gpu, MatrixType::fp16, batch_seconds) {}

  CheckedWork run_batch() const {
    load_.enqueue();
    return {load_.flop(), passes([&] { load_.verify(); })};
  }

 private:
  InstructionLoad load_;
};

/// Null where there is none.
std::unique_ptr<UnitLoad> unit_load_for(const Gpu& gpu) {
  try {
    return std::make_unique<UnitLoad>(gpu);
  } catch (const Skip&) {
    return nullptr;
  }
}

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
      arrays_.push_back(gpu.device->allocate(size));
      write(arrays_.size() - 1, 0);
      gpu.stream->wait();
      LiveReading{gpu.lab.place}.print();
    }
  }

  /// Checks the next array, and gives it its next pattern.
  CheckedWork run_batch() {
    const std::size_t index = visits_ % arrays_.size();
    const std::size_t lap = visits_++ / arrays_.size();
    const Buffer& array = *arrays_[index];
    const Buffer& slots = checksum_->expecting(static_cast<std::uint32_t>(array.size / 4));
    gpu_.launch("cells_check", shape(), {array, words_per_thread, seed_of(index, lap), flip_of(lap), slots});
    const bool is_right = passes([&] { checksum_->verify("memory"); });
    if (!is_right) checksum_ = std::make_unique<Checksum>(gpu_);
    write(index, lap + 1);
    return {2.0 * static_cast<double>(array.size), is_right};
  }

  Bytes bytes_covered() const { return std::min(visits_, arrays_.size()) * arrays_.front()->size; }

 private:
  static constexpr std::uint32_t words_per_thread = 256;

  /// Each pattern is followed by its complement, so that in two laps every bit has held both values.
  static std::uint32_t flip_of(std::size_t lap) { return lap % 2 == 0 ? 0 : ~0U; }
  static std::uint32_t seed_of(std::size_t index, std::size_t lap) { return pattern(index, lap / 2); }

  Shape shape() const {
    return {arrays_.front()->size / 4 / words_per_thread / gpu_.block_size(), gpu_.block_size()};
  }
  void write(std::size_t index, std::size_t lap) const {
    gpu_.launch("cells_fill", shape(), {*arrays_[index], words_per_thread, seed_of(index, lap), flip_of(lap)});
  }

  const Gpu& gpu_;
  std::vector<std::unique_ptr<Buffer>> arrays_;
  std::unique_ptr<Checksum> checksum_ = std::make_unique<Checksum>(gpu_);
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
    const auto units = unit_load_for(gpu);
    if (matrices || units) reading.values["matrix_load"] = 1;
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
    // The last of the arithmetic gives the round's rate.
    std::vector<LoadTurn> turns{{matrices || units ? 0.15 : 0.7, compute(vectors)}};
    if (units) turns.push_back({matrices ? 0.15 : 0.55, compute(units)});
    if (matrices) turns.push_back({units ? 0.4 : 0.55, compute(matrices)});
    turns.push_back({0.3, stream});
    hold_load(lab, burn_round_seconds(sustain_seconds(lab)), turns);
  } catch (const WrongOutput&) {
    // A card that cannot even set a load up gets no further.
    ++reading.values["wrong_answers"];
    reading.print();
    throw;
  }
}

}  // namespace hwlimits
