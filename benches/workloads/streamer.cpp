#include "workloads/streamer.hpp"

#include <algorithm>
#include <bit>

#include "harness/pattern.hpp"
#include "harness/sampling.hpp"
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

std::vector<Variant> variants_of(const Lab& lab, Operation operation) {
  const auto distances = lab.by_effort<std::vector<Bytes>>({0, 1024}, {0, 512, 2048}, {0, 512, 1024, 2048, 4096});
  std::vector<Variant> variants;
  for (const auto& kernel : stream_kernels(operation)) {
    if (kernel.vector_size == 0) variants.push_back({operation, kernel});
    for (std::size_t streams = 1; kernel.vector_size > 0 && streams <= 8; streams *= 2) {
      for (const Bytes prefetch : distances) {
        // Streaming writes have nothing to prefetch.
        if (prefetch > 0 && operation == Operation::write && kernel.streaming_stores) continue;
        variants.push_back({operation, kernel, streams, prefetch});
      }
    }
  }
  return variants;
}

}  // namespace

std::string Variant::describe() const {
  if (kernel.vector_size == 0) return kernel.name;
  std::vector<std::string> parts{kernel.name, counted(streams, "stream")};
  if (kernel.streaming_stores) parts.emplace_back("streaming stores");
  if (prefetch > 0) parts.push_back("prefetch " + format_bytes(prefetch));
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
    const std::uint64_t sum = variant.kernel.run({reads ? nullptr : a_ + at, source + at, reads ? nullptr : c_ + at,
                                                  window_, scalar_, variant.streams, variant.prefetch, repeats});
    if (reads && sum != sums_[next_] * repeats)
      throw Error("the read kernel ({}) gave a wrong checksum", variant.describe());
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
    if (differing_bits != 0) throw Error("a bandwidth kernel left wrong elements in its output");
  }
}

Streamer::Streamer(const Lab& lab, const Cpus& cpus, Bytes size, bool writable, std::optional<int> numa_node)
    : lab_(lab), team_(cpus), slices_(cpus.size()) {
  // Threads finish up to a window apart, so several need short ones.
  const Bytes window = cpus.size() == 1 ? 16 * MiB : 2 * MiB;
  team_.run([&](std::size_t member) {
    slices_[member] = std::make_unique<Slice>(size / cpus.size(), window, writable, numa_node);
  });
}

double Streamer::rate(const Variant& variant, double seconds) {
  // Enough between two readings of the clock to hide their cost.
  const std::uint64_t batch = std::max<Bytes>(1, 2 * MiB / slices_.front()->window_size());
  return team_.rate(
      seconds, [&](std::size_t member) { return static_cast<double>(slices_[member]->stream(variant, batch)); });
}

std::vector<std::uint64_t> Streamer::leaders(const std::vector<Variant>& variants,
                                             const std::vector<std::uint64_t>& among) {
  const auto rate_of = [&](std::size_t i) { return rate(variants.at(among[i]), lab_.sample_seconds(1.5e-3)); };
  std::vector<std::uint64_t> best;
  for (const std::size_t i : leaders_among(among.size(), rate_of)) best.push_back(among[i]);
  best.resize(std::min<std::size_t>(best.size(), 3));
  return best;
}

std::vector<std::uint64_t> Streamer::shortlist(const std::vector<Variant>& variants, bool streaming_stores) {
  const auto where = [&](auto holds) {
    std::vector<std::uint64_t> found;
    for (std::size_t i = 0; i < variants.size(); ++i) {
      if (variants[i].kernel.streaming_stores == streaming_stores && holds(variants[i])) found.push_back(i);
    }
    return found;
  };
  const Bytes widest = variants.front().kernel.vector_size;
  const auto shapes = where([&](const Variant& variant) { return variant.kernel.vector_size == widest; });
  warm_up(variants[shapes.front()]);
  auto finalists = leaders(variants, shapes);
  const Variant& best = variants[finalists.front()];
  append(finalists, where([&](const Variant& variant) {
           const Bytes size = variant.kernel.vector_size;
           return size == 0 ||
                  (size != widest && variant.streams == best.streams && variant.prefetch == best.prefetch);
         }));
  return leaders(variants, finalists);
}

Variant Streamer::search(Operation operation) {
  const auto variants = variants_of(lab_, operation);
  const std::string key = fmt::format("stream.{}.{}.{}@{}", static_cast<int>(operation), team_.size(),
                                      slices_.front()->size(), lab_.place);
  if (const auto known = lab_.recall(key); !known.empty()) return variants.at(leaders(variants, known).front());
  auto best = shortlist(variants, false);
  if (operation != Operation::read) {
    // The caches put off an ordinary store's cost, so the two kinds are compared only when each has settled.
    const auto settled_rate = [&](const Variant& variant) {
      return lab_.sample([&] { return rate(variant, lab_.sample_seconds(2e-3)); }, 3).value;
    };
    const double ordinary = settled_rate(variants[best.front()]);
    const auto streaming = shortlist(variants, true);
    if (settled_rate(variants[streaming.front()]) > ordinary) best = streaming;
  }
  lab_.remember(key, best);
  return variants[best.front()];
}

void Streamer::warm_up(const Variant& variant) {
  // The caches hold at most a quarter of an array.
  team_.run([&](std::size_t member) {
    slices_[member]->renew();
    slices_[member]->stream(variant, slices_[member]->windows() / 4 + 1);
  });
}

void Streamer::verify(const Variant& variant) {
  if (variant.operation != Operation::read)
    team_.run([&](std::size_t member) { slices_[member]->verify(variant.operation); });
}

Figure Streamer::measure(const Variant& variant, std::size_t samples, double sample_seconds) {
  warm_up(variant);
  Figure figure =
      lab_.calm_sample([&] { return rate(variant, lab_.sample_seconds(sample_seconds)); }, samples, &team_);
  verify(variant);
  return figure;
}

Fields Streamer::conditions(const Variant& variant) const {
  return {{"threads", team_.size()},
          {"kernel", variant.describe()},
          {"page_size", slices_.front()->page_size()},
          {"working_set", slices_.front()->size() * team_.size()}};
}

}  // namespace hwlimits
