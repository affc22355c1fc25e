// What every GPU benchmark stands on: the device, a stream, timing, and arrays whose content can be checked.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "device/device.hpp"
#include "harness/benchmark.hpp"
#include "machine/turns.hpp"

namespace hwlimits {

/// Which words of an array a kernel reads.
struct Words {
  std::uint64_t count;
  std::uint32_t stride = 1;
  std::uint32_t offset = 0;
};

struct ClockedRate {
  Figure rate;
  /// Absent where the device has no counters.
  std::optional<double> clock;
};

class Gpu {
 public:
  /// Opens the Lab's device, and keeps this thread and its new buffers on the card's NUMA node.
  explicit Gpu(Lab& lab) : Gpu(lab, lab.place.text()) {}
  Gpu(Lab& lab, const std::string& id);

  Lab& lab;

 private:
  /// Before `info`, because starting the driver would disturb another card's turn.
  mutable Turns turns_;

 public:
  const DeviceInfo info;

 private:
  std::optional<Pin> near_card_;
  std::optional<PreferredNode> card_node_;

 public:
  const std::unique_ptr<Device> device;
  const std::unique_ptr<Stream> stream;

  /// While the result lives, the other cards' processes sleep. For timing what uses the host, its driver or a link.
  [[nodiscard]] Turn take_turn() const { return Turn(turns_); }
  /// Says so where the card's NUMA node is known, but the system keeps this thread or its buffers elsewhere.
  Fields placement() const;

  /// Throws where the back end has no such kernel.
  const Kernel& kernel(const std::string& name) const;
  void launch(const std::string& name, Shape shape, Arguments arguments) const;

  /// The block sizes worth trying for a memory kernel, and the usual one. A CPU device gets single threads,
  /// which turns each block's tile into one contiguous run.
  std::vector<std::uint32_t> block_sizes() const;
  std::uint32_t block_size() const;
  /// Enough blocks of `threads` to fill every unit, the same number on each.
  Shape full_grid(std::uint32_t threads = 256) const;

  /// What all buffers on the device may take together.
  Bytes room() const;
  /// The largest power of two up to `wanted` of which `count` buffers fit on the device.
  Bytes fitting_size(Bytes wanted, unsigned count) const;
  /// The smallest array that no cache flatters.
  Bytes uncached_size() const;
  /// The size of each of `count` arrays for a bandwidth test: large, but streamed well within a watchdog's limit.
  Bytes array_size(unsigned count) const;
  /// The working set, marked where the memory at hand cut it short.
  Fields working_set(Bytes size) const;

  /// Device time of the work that `enqueue` puts on the stream.
  double seconds(const std::function<void()>& enqueue) const;
  /// Host time until the stream has finished that work.
  double host_seconds(const std::function<void()>& enqueue) const;
  /// `amount` per second for work that `enqueue` does once, repeated to fill each sample.
  Figure rate(double amount, const std::function<void()>& enqueue, std::size_t samples,
              double sample_seconds = 10e-3) const;
  /// Repeats work until its pace stops improving, as clocks climb from idle.
  void warm_up(const std::function<void()>& enqueue) const;
  /// Hertz from the cycle and nanosecond counts that a kernel's STOP_CLOCK stored; nothing where it has no
  /// counters, or was too brief for them.
  std::optional<double> clock_of(const Buffer& stamps) const;
  /// `amount` per second for one launch a sample, with the median clock during those launches.
  ClockedRate clocked_rate(double amount, const std::function<void()>& enqueue, const Buffer& stamps,
                           std::size_t samples) const;

  template <class Element>
  std::unique_ptr<Buffer> upload(const std::vector<Element>& elements) const {
    auto buffer = device->allocate(elements.size() * sizeof(Element));
    stream->to_device(*buffer, elements.data(), buffer->size);
    stream->wait();
    return buffer;
  }
  template <class Element>
  std::vector<Element> download(const Buffer& buffer) const {
    std::vector<Element> elements(buffer.size / sizeof(Element));
    stream->to_host(elements.data(), buffer, buffer.size);
    stream->wait();
    return elements;
  }
  std::unique_ptr<Buffer> zeroed(Bytes size) const { return upload(std::vector<std::byte>(size)); }

  /// Word i becomes array_word(i, seed).
  void fill(const Buffer& array, std::uint32_t seed) const;
  std::unique_ptr<Buffer> filled(Bytes size, std::uint32_t seed) const;
  /// Throws unless every word is that of `seed`, less that of `less_seed` as floats where it is not 0. Returns
  /// their wrapping sum, which comes from the formula and not from memory.
  std::uint32_t verify(const Buffer& array, Words words, std::uint32_t seed, const std::string& what,
                       std::uint32_t less_seed = 0) const;
};

/// How long an array should be for a device that streams `rate` bytes a second; 0 where the shortest will do.
Bytes streamed_size(DeviceKind kind, double rate);

/// Read kernels add what they loaded to these slots, so one comparison verifies every launch since the last.
class Checksum {
 public:
  explicit Checksum(const Gpu& gpu);
  /// The argument for one launch that should add `sum`.
  const Buffer& expecting(std::uint32_t sum);
  void verify(const std::string& what);

 private:
  const Gpu& gpu_;
  std::unique_ptr<Buffer> slots_;
  std::uint32_t expected_ = 0;
};

/// The host's side of Gpu::fill and Gpu::verify, for any number of bytes.
void fill_on_host(std::span<std::byte> bytes, std::uint32_t seed);
void verify_on_host(std::span<const std::byte> bytes, std::uint32_t seed, const std::string& what);

}  // namespace hwlimits
