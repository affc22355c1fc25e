#include "workloads/chain.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "machine/cache_lines.hpp"
#include "machine/clock.hpp"
#include "machine/topology.hpp"
#include "support/error.hpp"
#include "workloads/scramble.hpp"

namespace hwlimits {
namespace {

constexpr std::uint64_t unrolled = 8;
/// Enough for a tenth of a second of one walk, and for a sample of 32 walks side by side.
constexpr std::size_t lines_in_ram = 1U << 20U;
using Cursors = std::array<void**, max_parallel_walks>;

/// SplitMix64's finaliser: several times faster than the standard library's generators, which millions of lines
/// notice.
std::uint64_t mixed(std::uint64_t index) {
  std::uint64_t word = (index + 1) * 0x9E3779B97F4A7C15;
  word = (word ^ (word >> 30U)) * 0xBF58476D1CE4E5B9;
  word = (word ^ (word >> 27U)) * 0x94D049BB133111EB;
  return word ^ (word >> 31U);
}

template <std::size_t Walks>
void walk(Cursors& cursors, std::uint64_t hops) {
  std::array<void**, Walks> at{};
  std::copy_n(cursors.begin(), Walks, at.begin());
  for (std::uint64_t done = 0; done < hops; done += unrolled) {
#pragma GCC unroll 8
    for (std::uint64_t hop = 0; hop < unrolled; ++hop) {
      // Volatile, so that the loads stay scalar and between the two readings of the clock.
#pragma GCC unroll 32
      for (auto& cursor : at) cursor = static_cast<void**>(*static_cast<void* volatile*>(cursor));
    }
  }
  std::copy_n(at.begin(), Walks, cursors.begin());
}

template <std::size_t... Count>
constexpr auto walkers(std::index_sequence<Count...> /*counts*/) {
  return std::array{walk<Count + 1>...};
}

}  // namespace

Chain::Chain(Bytes capacity, Bytes line_size, Pages pages, std::optional<int> numa_node)
    : memory_(capacity, pages), line_size_(line_size) {
  if (numa_node) bind_to_node(memory_.data(), capacity, *numa_node);
  for (Bytes offset = 0, page = base_page_size(); offset < capacity; offset += page)
    memory_.data()[offset] = std::byte{1};
  order_.reserve(capacity / line_size);
}

void Chain::link_random(Bytes size) {
  const std::size_t lines = size / line_size_;
  if (!fully_random_ || order_.size() > lines) order_.clear();
  // An inside-out shuffle is uniform at every length, so a rising sweep shuffles only once.
  std::size_t next = order_.size();
  for (order_.resize(lines); next < lines; ++next) {
    order_[next] = static_cast<std::uint32_t>(next);
    std::swap(order_[next], order_[(mixed(next) >> 32U) * (next + 1) >> 32U]);
  }
  link();
  fully_random_ = true;
}

void Chain::link_in_ram() {
  const std::size_t lines = memory_.size() / line_size_;
  order_.resize(std::min(lines, lines_in_ram));
  for (std::size_t i = 0; i < nodes(); ++i) order_[i] = static_cast<std::uint32_t>(scrambled(i, lines));
  write_links();
  starts_laps_cold_ = true;
  start_cold_lap();
}

void Chain::link_in_ram_on_few_pages() {
  // The smallest second-level TLB of an x86-64 core since 2008 has 512 entries.
  constexpr std::size_t pages = 256;
  // Far enough apart that no prefetcher of neighbouring lines serves one.
  constexpr Bytes spacing = 512;
  const Bytes page = base_page_size();
  order_.clear();
  for (std::size_t i = 0; i < pages; ++i) {
    const Bytes start = scrambled(i, memory_.size() / page) * page;
    for (Bytes at = start; at < start + page; at += spacing)
      order_.push_back(static_cast<std::uint32_t>(at / line_size_));
  }
  std::shuffle(order_.begin(), order_.end(), random_);
  write_links();
  starts_laps_cold_ = true;
  start_cold_lap();
}

void Chain::start_cold_lap() {
  evict_from_caches(nodes(), [&](std::size_t position) { return line(position); });
  position_ = 0;
}

void Chain::link_in_groups(Bytes size, Bytes group) {
  order_.resize(size / line_size_);
  std::iota(order_.begin(), order_.end(), 0);
  for (auto first = order_.begin(); first != order_.end();) {
    const auto last = first + std::min(order_.end() - first, static_cast<std::ptrdiff_t>(group / line_size_));
    std::shuffle(first, last, random_);
    first = last;
  }
  link();
}

void Chain::link_spaced(std::size_t count, Bytes spacing) {
  const Bytes lines_per_run = spacing / line_size_;
  order_.clear();
  for (Bytes run = 0; run < count; ++run) {
    order_.push_back(static_cast<std::uint32_t>(run * lines_per_run + (run + run / lines_per_run) % lines_per_run));
  }
  std::shuffle(order_.begin(), order_.end(), random_);
  link();
}

void Chain::write_links() {
  fully_random_ = false;
  starts_laps_cold_ = false;
  position_ = 0;
  const std::size_t count = nodes();
  // Linking each line to its successor in a list makes one cycle; a shuffled table of pointers would make many.
  for (std::size_t i = 0; i + 1 < count; ++i) {
    __builtin_prefetch(line(std::min(i + 24, count - 1)), 1);
    *line(i) = line(i + 1);
  }
  *line(count - 1) = line(0);
}

void Chain::link() {
  write_links();
  const std::size_t count = nodes();
  // These loads do not wait for each other, so they are a lap at a tenth of the time, and they flush the stores. In
  // a buffer for RAM a quarter of the lines does that, and this quarter is far from where the walk starts.
  const bool is_huge = count * line_size_ >= 256 * MiB;
  for (std::size_t i = is_huge ? count / 2 : 0; i < (is_huge ? count / 4 * 3 : count - 1); ++i) {
    if (*static_cast<void* volatile*>(line(i)) != line(i + 1))
      throw WrongOutput("a chain's links did not read back as written");
  }
  // The list has passed through the caches too, which real laps undo where it matters.
  const double warm_until = now_seconds() + 4e-3;
  for (std::size_t done = 0; done < 2 * count && now_seconds() < warm_until; done += 4096) seconds_per_load(4096);
}

double Chain::seconds_per_load(std::uint64_t loads, std::size_t walks) {
  static constexpr auto walk_with = walkers(std::make_index_sequence<max_parallel_walks>());
  const std::uint64_t hops = (loads / walks / unrolled + 1) * unrolled;
  if (starts_laps_cold_ && position_ + hops * walks >= nodes()) start_cold_lap();
  Cursors cursors{};
  for (std::size_t i = 0; i < walks; ++i) cursors.at(i) = line((position_ + i * hops) % nodes());
  const double seconds = seconds_for([&] { walk_with.at(walks - 1)(cursors, hops); });
  for (std::size_t i = 0; i < walks; ++i) {
    position_ = (position_ + hops) % nodes();
    if (cursors[i] != line(position_)) throw WrongOutput("a pointer chase ended on the wrong line");
  }
  return seconds / static_cast<double>(hops * walks);
}

std::uint64_t Chain::loads_for(double seconds) {
  const double each = std::min(seconds_per_load(least_loads / 4), seconds_per_load(least_loads / 4));
  return std::max(least_loads, static_cast<std::uint64_t>(seconds / std::max(each, 1e-10)));
}

Figure chase(const Lab& lab, Chain& chain, double quantum, const Stretch& stretch) {
  const auto loads = chain.loads_for(quantum);
  return lab.calm_sample([&] { return chain.seconds_per_load(loads); }, Better::lower, stretch);
}

}  // namespace hwlimits
