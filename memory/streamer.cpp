#include "memory/streamer.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "harness/pattern.hpp"
#include "harness/sampling.hpp"
#include "result/error.hpp"
#include "result/text.hpp"

namespace hwlimits {
namespace {

constexpr double scalar = 3;
/// Loads stall behind stores whose low 12 address bits are equal, so the arrays start this many doubles apart.
constexpr std::size_t stagger = 160;

std::size_t window_length(Bytes size, Bytes largest_window) {
  const Bytes windows = (size + largest_window - 1) / largest_window;
  Bytes granules = std::max<Bytes>(1, size / windows / stream_granule);
  // An odd number keeps a window's streams out of each other's cache sets.
  if (granules > 16) granules = (granules - 1) | 1U;
  return granules * stream_granule / sizeof(double);
}

}  // namespace

std::string Variant::describe() const {
  if (kernel.vector_size == 0) return kernel.name;
  std::vector<std::string> parts{kernel.name, counted(streams, "stream")};
  if (kernel.streaming_stores) parts.emplace_back("streaming stores");
  if (prefetch > 0) parts.push_back("prefetch " + format_bytes(prefetch));
  return join(parts, ", ");
}

int arrays_moved(Operation operation) { return operation == Operation::triad ? 3 : operation == Operation::copy ? 2 : 1; }

Slice::Slice(Bytes size, Bytes largest_window, bool writable, std::optional<int> numa_node)
    : window_(window_length(size, largest_window)),
      count_(std::max<std::size_t>(1, size / sizeof(double) / window_) * window_),
      memory_((writable ? 3 * count_ + 2 * stagger : count_) * sizeof(double), Pages::huge),
      b_(memory_.as<double>().data()),
      sums_(count_ / window_) {
  if (numa_node) bind_to_node(memory_.data(), memory_.size(), *numa_node);
  for (std::size_t window = 0; window < sums_.size(); ++window) {
    std::uint64_t sum = 0;
    for (std::size_t i = window * window_; i < (window + 1) * window_; ++i) {
      b_[i] = static_cast<std::int32_t>(pattern(i, 1));
      sum += std::bit_cast<std::uint64_t>(b_[i]) ;
    }
    sums_[window] = sum;
  }
  if (!writable) return;
  c_ = b_ + count_ + stagger;
  a_ = c_ + count_ + stagger;
  for (std::size_t i = 0; i < count_; ++i) c_[i] = static_cast<std::int32_t>(pattern(i, 2));
  poison();
}

Bytes Slice::stream(const Variant& variant, std::uint64_t windows) {
  const std::uint64_t repeats = sums_.size() == 1 ? windows : 1;
  for (std::uint64_t done = 0; done < windows; done += repeats, next_ = (next_ + 1) % sums_.size()) {
    const std::size_t at = next_ * window_;
    const bool reads = variant.operation == Operation::read;
    const std::uint64_t sum = variant.kernel.run(
        {reads ? nullptr : a_ + at, b_ + at, reads ? nullptr : c_ + at, window_, scalar, variant.streams, variant.prefetch, repeats});
    if (reads && sum != sums_[next_] * repeats) throw Error("the read kernel ({}) gave a wrong checksum", variant.describe());
  }
  return windows * window_ * sizeof(double) * static_cast<Bytes>(arrays_moved(variant.operation));
}

void Slice::poison() { std::fill_n(a_, count_, 0.5); }

void Slice::verify(Operation operation) const {
  const double of_b = operation == Operation::write ? 0 : 1;
  const double of_c = operation == Operation::triad ? scalar : 0;
  const double constant = operation == Operation::write ? scalar : 0;
  std::size_t wrong = 0;
  for (std::size_t i = 0; i < count_; ++i) wrong += a_[i] != of_b * b_[i] + of_c * c_[i] + constant ? 1 : 0;
  if (wrong > 0) throw Error("a bandwidth kernel left {} of {} elements wrong", wrong, count_);
}

Streamer::Streamer(const Lab& lab, const Cpus& cpus, Bytes size, bool writable, std::optional<int> numa_node)
    : lab_(lab), team_(cpus), slices_(cpus.size()) {
  team_.run([&](std::size_t member) { slices_[member] = std::make_unique<Slice>(size / cpus.size(), 16 * MiB, writable, numa_node); });
}

double Streamer::rate(const Variant& variant, double seconds) {
  const Slice& first = *slices_.front();
  const double window_bytes = static_cast<double>(first.size()) / static_cast<double>(first.windows()) * arrays_moved(variant.operation);
  const auto windows = static_cast<std::uint64_t>(std::max(1.0, bytes_per_thread_second_ * seconds / window_bytes));
  std::vector<Bytes> moved(team_.size());
  const double elapsed = team_.run([&](std::size_t member) { moved[member] = slices_[member]->stream(variant, windows); });
  const double rate = static_cast<double>(std::accumulate(moved.begin(), moved.end(), Bytes{0})) / elapsed;
  bytes_per_thread_second_ = rate / static_cast<double>(team_.size());
  return rate;
}

Variant Streamer::search(Operation operation) {
  const auto kernels = stream_kernels(operation);
  const auto rate_of = [&](const Variant& variant) { return rate(variant, lab_.sample_seconds(3e-3)); };
  std::vector<Variant> shapes;
  for (const auto& kernel : kernels) {
    if (kernel.vector_size != kernels.front().vector_size) continue;
    for (const std::size_t streams : {1, 2, 4, 8}) {
      for (const Bytes prefetch : lab_.by_effort<std::vector<Bytes>>({0, 1024}, {0, 512, 2048}, {0, 512, 1024, 2048, 4096})) {
        shapes.push_back({operation, kernel, streams, prefetch});
      }
    }
  }
  for (int i = 0; i < 2; ++i) rate_of(shapes.front());
  const Variant shape = fastest(shapes, rate_of);

  std::vector<Variant> finalists;
  for (const auto& kernel : kernels) {
    if (kernel.vector_size == 0 || kernel.streaming_stores == shape.kernel.streaming_stores) {
      finalists.push_back({operation, kernel, shape.streams, shape.prefetch});
    }
  }
  return fastest(finalists, rate_of);
}

Figure Streamer::measure(const Variant& variant, std::size_t samples, double sample_seconds) {
  const bool writes = variant.operation != Operation::read;
  // A whole lap covers the output, and leaves the caches in this kernel's steady state.
  team_.run([&](std::size_t member) {
    if (writes) slices_[member]->poison();
    slices_[member]->stream(variant, slices_[member]->windows());
  });
  Figure figure = lab_.sample([&] { return rate(variant, lab_.sample_seconds(sample_seconds)); }, samples);
  if (writes) team_.run([&](std::size_t member) { slices_[member]->verify(variant.operation); });
  return figure;
}

Fields Streamer::conditions(const Variant& variant) const {
  return {{"threads", team_.size()},
          {"kernel", variant.describe()},
          {"page_size", slices_.front()->page_size()},
          {"working_set", slices_.front()->size() * team_.size()}};
}

}  // namespace hwlimits
