#include "workloads/scatter.hpp"

#include <algorithm>
#include <span>

#include "machine/cache_lines.hpp"
#include "machine/clock.hpp"
#include "support/error.hpp"
#include "workloads/scramble.hpp"

namespace hwlimits {
namespace {

/// The list of a batch passes through the caches too, and this much is a small part of any L2.
constexpr std::uint64_t largest_batch = 16384;

volatile std::uint64_t& word_of(std::byte* memory, Bytes offset) {
  return *reinterpret_cast<volatile std::uint64_t*>(memory + offset);
}

template <bool Fenced>
void store_to(std::byte* memory, Bytes line_size, std::span<const std::uint32_t> lines, std::uint64_t laps,
              std::uint64_t value) {
  for (std::uint64_t lap = 0; lap < laps; ++lap) {
#pragma GCC unroll 8
    for (const std::uint32_t line : lines) {
      word_of(memory, line * line_size) = value;
      if constexpr (Fenced) full_fence();
    }
  }
  // Stores that still wait in the core's buffer are not done.
  full_fence();
}

}  // namespace

ScatteredStores::ScatteredStores(Bytes capacity, Bytes line_size)
    : memory_(capacity, Pages::huge), line_size_(line_size) {
  for (Bytes offset = 0, page = base_page_size(); offset < capacity; offset += page)
    memory_.data()[offset] = std::byte{1};
}

void ScatteredStores::cover(Bytes size) {
  lines_ = size / line_size_;
  next_ = 0;
  batch_.resize(std::min(lines_, largest_batch));
  choose_next_lines();
  // No cache holds more than a quarter of a buffer that is meant for RAM.
  const bool is_for_ram = size == memory_.size();
  seconds_per_store(is_for_ram ? lines_ / 4 : lines_ + batch_.size(), false);
}

void ScatteredStores::choose_next_lines() {
  for (auto& line : batch_) {
    line = static_cast<std::uint32_t>(scrambled(next_, lines_));
    next_ = next_ + 1 < lines_ ? next_ + 1 : 0;
  }
}

double ScatteredStores::seconds_per_store(std::uint64_t stores, bool fenced) {
  const bool is_whole_lap = lines_ <= largest_batch;
  if (!is_whole_lap) batch_.resize(std::clamp<std::uint64_t>(stores, 1, largest_batch));
  const std::uint64_t batches = std::max<std::uint64_t>(1, stores / batch_.size());
  const std::uint64_t laps = is_whole_lap ? batches : 1;
  const auto store = fenced ? store_to<true> : store_to<false>;
  double seconds = 0;
  for (std::uint64_t done = 0; done < batches; done += laps) {
    if (!is_whole_lap) choose_next_lines();
    ++stamp_;
    seconds += seconds_for([&] { store(memory_.data(), line_size_, batch_, laps, stamp_); });
  }
  return seconds / static_cast<double>(batches * batch_.size());
}

void ScatteredStores::verify() const {
  for (const std::uint32_t line : batch_) {
    if (word_of(memory_.data(), line * line_size_) != stamp_) throw WrongOutput("a scattered store was lost");
  }
}

}  // namespace hwlimits
