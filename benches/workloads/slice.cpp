#include "workloads/slice.hpp"

#include <algorithm>
#include <bit>

#include "harness/pattern.hpp"
#include "machine/cache_lines.hpp"
#include "machine/topology.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// Loads stall behind stores whose low 12 address bits are equal, so the arrays start this many doubles apart.
constexpr std::size_t stagger = 160;

Bytes divide_up(Bytes size, Bytes step) { return (size + step - 1) / step; }

std::size_t window_length(Bytes size, Bytes largest_window) {
  Bytes granules = divide_up(size, divide_up(size, largest_window) * stream_granule);
  // An odd number keeps a window's streams out of each other's cache sets.
  if (granules > 16) granules |= 1U;
  return granules * stream_granule / sizeof(double);
}

}  // namespace

std::string Variant::describe() const {
  if (kernel.vector_size == 0) return kernel.name;
  std::vector<std::string> parts{kernel.name, counted(streams, "stream")};
  if (kernel.streaming_stores) parts.emplace_back("streaming stores");
  if (prefetch > 0) parts.push_back("prefetch " + format_bytes(prefetch) + (prefetches_to_l2 ? " to the L2" : ""));
  if (warms_tlb) parts.emplace_back("TLB warmed");
  return join(parts, ", ");
}

int arrays_moved(Operation operation) {
  if (operation == Operation::triad) return 3;
  return operation == Operation::copy ? 2 : 1;
}

Slice::Slice(Bytes size, Bytes largest_window, bool writable, std::optional<int> numa_node)
    : window_(window_length(size, largest_window)),
      count_(divide_up(size, largest_window) * window_),
      memory_((writable ? 3 * count_ + 2 * stagger : count_) * sizeof(double), Pages::huge),
      b_(memory_.as<double>().data()),
      sums_(count_ / window_) {
  if (numa_node) bind_to_node(memory_.data(), memory_.size(), *numa_node);
  for (std::size_t window = 0; window < sums_.size(); ++window) {
    std::uint64_t sum = 0;
    for (std::size_t i = window * window_; i < (window + 1) * window_; ++i) {
      b_[i] = static_cast<std::int32_t>(pattern(i, 1));
      sum += std::bit_cast<std::uint64_t>(b_[i]);
    }
    sums_[window] = sum;
  }
  if (!writable) return;
  c_ = b_ + count_ + stagger;
  a_ = c_ + count_ + stagger;
  for (std::size_t i = 0; i < count_; ++i) c_[i] = static_cast<std::int32_t>(pattern(i, 2));
  std::fill_n(a_, count_, 0.5);
}

Bytes Slice::stream(const Variant& variant, std::uint64_t windows) {
  const std::uint64_t repeats = sums_.size() == 1 ? windows : 1;
  const bool reads = variant.operation == Operation::read;
  const double* source = variant.operation == Operation::copy && copies_c_ ? c_ : b_;
  for (std::uint64_t done = 0; done < windows; done += repeats, next_ = (next_ + 1) % sums_.size()) {
    const std::size_t at = next_ * window_;
    const std::uint64_t sum =
        variant.kernel.run({.a = reads ? nullptr : a_ + at,
                            .b = variant.operation == Operation::write ? nullptr : source + at,
                            .c = variant.operation == Operation::triad ? c_ + at : nullptr,
                            .count = window_,
                            .scalar = scalar_,
                            .streams = variant.streams,
                            .prefetch = variant.prefetch,
                            .prefetches_to_l2 = variant.prefetches_to_l2,
                            .repeats = repeats,
                            .warms_tlb = variant.warms_tlb});
    if (reads && sum != sums_[next_] * repeats)
      throw WrongOutput("the read kernel ({}) gave a wrong checksum", variant.describe());
  }
  streamed_ += windows;
  return windows * window_size() * static_cast<Bytes>(arrays_moved(variant.operation));
}

void Slice::renew() {
  streamed_ = 0;
  scalar_ += 1;
  copies_c_ = !copies_c_;
}

void Slice::verify(Operation operation) const {
  const bool copy = operation == Operation::copy;
  const double of_b = operation == Operation::triad || (copy && !copies_c_) ? 1 : 0;
  double of_c = copy && copies_c_ ? 1 : 0;
  if (operation == Operation::triad) of_c = scalar_;
  const double constant = operation == Operation::write ? scalar_ : 0;
  for (std::uint64_t back = 1; back <= std::min(streamed_, windows()); ++back) {
    const std::size_t first = (next_ + windows() - back) % windows() * window_;
    // An array that does not count is not read, which would take most of the time.
    const double* b = (of_b != 0 ? b_ : a_) + first;
    const double* c = (of_c != 0 ? c_ : a_) + first;
    std::uint64_t differing_bits = 0;
    for (std::size_t i = 0; i < window_; ++i)
      differing_bits |= std::bit_cast<std::uint64_t>(a_[first + i] - (of_b * b[i] + of_c * c[i] + constant)) << 1U;
    if (differing_bits != 0) throw WrongOutput("a bandwidth kernel left wrong elements in its output");
  }
}

void Slice::evict() const { evict_from_caches(memory_.data(), memory_.size()); }

}  // namespace hwlimits
