#include "harness/gpu_spin.hpp"

namespace hwlimits {
namespace {

constexpr std::uint32_t factor = 0x2C9277B5;

struct Record {
  std::uint64_t value;
  std::uint64_t started;
  std::uint64_t ended;
};

}  // namespace

Spin::Spin(const Gpu& gpu, double seconds, std::uint32_t slots)
    : gpu_(gpu), kernel_(gpu.kernel("spin_steps")), records_(gpu.zeroed(slots * sizeof(Record))) {
  const auto seconds_of = [&](std::uint64_t repeats) {
    steps_ = static_cast<std::uint32_t>(repeats) * 256;
    return gpu.seconds([&] { enqueue(*gpu.stream); });
  };
  steps_ = static_cast<std::uint32_t>(calibrate(seconds_of, gpu.lab.verifying() ? 0 : seconds, 1U << 20U)) * 256;
  for (std::uint32_t i = 0; i < steps_; ++i) expected_ = (expected_ ^ (expected_ >> 7U)) * factor + 1;
}

void Spin::enqueue(Stream& stream, std::uint32_t slot) const {
  stream.launch(kernel_, {1, 1}, {steps_, factor, slot, *records_});
}

std::optional<std::size_t> Spin::verify(std::uint32_t slots) {
  auto records = gpu_.download<Record>(*records_);
  records_ = gpu_.zeroed(records_->size);
  records.resize(slots);
  std::size_t most = 0;
  for (const auto& record : records) {
    if (record.value != expected_) throw WrongOutput("a timed kernel on {} gave a wrong result", gpu_.info.id);
    most = std::max<std::size_t>(most, std::count_if(records.begin(), records.end(), [&](const Record& other) {
                                   return other.started <= record.started && record.started < other.ended;
                                 }));
  }
  return most > 0 ? std::optional(most) : std::nullopt;
}

}  // namespace hwlimits
