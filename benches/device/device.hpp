// The one interface that GPU benchmarks talk to. Each back end is a library that is loaded at run time.
#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "support/units.hpp"

namespace hwlimits {

enum class DeviceKind { discrete, integrated, cpu };
enum class Vendor { nvidia, amd, other };

struct DeviceInfo {
  /// Such as "cuda:0".
  std::string id;
  std::string name;
  DeviceKind kind = DeviceKind::discrete;
  Vendor vendor = Vendor::other;
  /// Which of the back end's drivers lists it. Only OpenCL has several, and two of them may list one card.
  int platform = 0;
  /// "sm_90", "gfx90a", or the OpenCL version.
  std::string architecture;
  /// NVIDIA's, such as "9.0".
  std::string compute_capability;
  std::string driver;
  /// Such as "0000:3b:00.0", or "3b:00.0" where the PCI domain is unknown.
  std::string pci_address;
  /// Why this back end cannot run the kernels on it, and any remedy; empty when it can.
  std::string unusable;

  Bytes memory = 0;
  Bytes max_allocation = 0;
  /// 0 where unknown.
  Bytes l2_cache = 0;
  Bytes last_cache = 0;
  std::optional<double> memory_peak;
  /// In bits.
  std::optional<int> memory_bus_width;
  /// Whether Linux itself allocates the device's memory, and gives up its page cache to do so.
  bool allocates_from_host = false;
  std::optional<double> rated_clock;

  /// NVIDIA's SMs or AMD's CUs, as the datasheet counts them.
  std::uint32_t units = 1;
  std::uint32_t max_block = 256;
  std::optional<std::uint32_t> threads_per_unit;
  /// Of 32 bits each.
  std::optional<std::uint32_t> registers_per_unit;
  std::optional<Bytes> shared_memory_per_unit;
  std::optional<std::uint32_t> reported_warp;
  std::optional<int> copy_engines;
  std::optional<bool> ecc;
  /// Whether it is a MIG slice of a card.
  std::optional<bool> mig;
  /// Whether the system stops a long kernel, as Windows does after two seconds. Only NVIDIA's drivers say.
  bool has_watchdog = false;
  /// False where the host is reached over something else, such as NVLink-C2C.
  bool behind_pcie = true;
  /// The mode, such as "CPX", where it is one compute partition of an AMD card; empty otherwise.
  std::string partition;

  bool is_slice() const { return mig.value_or(false) || !partition.empty(); }
};

/// Everything that a back end hands out is owned through a unique_ptr and never copied.
class Resource {
 public:
  Resource() = default;
  Resource(const Resource&) = delete;
  Resource& operator=(const Resource&) = delete;
  virtual ~Resource() = default;
};

class Buffer : public Resource {
 public:
  Bytes size = 0;
  /// The device's own pointer, for the vendors' libraries; null under OpenCL.
  void* address = nullptr;
};

/// The ways in which kernels and the host can use one buffer, with no call to copy it.
enum class Sharing {
  /// It stays in the host's memory, and kernels reach across the link.
  mapped,
  /// The driver moves each page to the side that touches it.
  managed
};

/// Host memory that the device can copy without staging.
class PinnedBuffer : public Resource {
 public:
  std::byte* data = nullptr;
  Bytes size = 0;
};

class Kernel : public Resource {
 public:
  std::uint32_t max_block = 0;
};

/// Recorded launches that replay as one.
class Graph : public Resource {};

struct Shape {
  std::uint64_t blocks;
  std::uint32_t threads;

  std::uint64_t total() const { return blocks * threads; }
};

/// A kernel's argument: a buffer, or a scalar of exactly the parameter's type.
struct Argument {
  // NOLINTBEGIN(google-explicit-constructor): arguments read as they do in a call
  Argument(const Buffer& buffer) : buffer(&buffer) {}
  template <class Scalar, class = std::enable_if_t<std::is_arithmetic_v<Scalar>>>
  Argument(Scalar value) : size(sizeof value) {
    std::memcpy(&bits, &value, sizeof value);
  }
  // NOLINTEND(google-explicit-constructor)

  const Buffer* buffer = nullptr;
  std::uint64_t bits = 0;
  std::size_t size = 0;
};

using Arguments = std::initializer_list<Argument>;

/// An ordered queue of work that runs beside the host and other streams. Every call throws Error on a fault.
class Stream : public Resource {
 public:
  virtual void to_device(const Buffer& to, const void* from, Bytes size) = 0;
  virtual void to_host(void* to, const Buffer& from, Bytes size) = 0;
  /// The buffers may lie on two devices of a back end that has peer copies.
  virtual void copy(const Buffer& to, const Buffer& from, Bytes size) = 0;
  virtual void launch(const Kernel& kernel, Shape shape, Arguments arguments) = 0;
  /// Has a thread of the driver's call `function` once the work before it has ended. It must live until then.
  virtual void call_back(const std::function<void()>& function) = 0;
  /// Starts what is queued without waiting for it.
  virtual void flush() {}
  virtual void wait() = 0;
  /// Whether all queued work has ended, for callers that must not wait for ever. This default waits.
  virtual bool finished() {
    wait();
    return true;
  }
  /// Makes its card current and gives the vendor's handle, for the vendors' libraries; null under OpenCL.
  virtual void* native() { return nullptr; }

  virtual void start_timer() = 0;
  virtual void stop_timer() = 0;
  /// Waits, and gives the device's time for the work queued between the two.
  virtual double timer_seconds() = 0;

  /// Null where the back end has no graphs.
  virtual std::unique_ptr<Graph> record(const std::function<void()>& /*enqueue*/) { return nullptr; }
  virtual void replay(const Graph& /*graph*/) {}
};

enum class PeerPath {
  /// The back end cannot copy between these devices.
  none,
  through_host,
  direct
};

class Device : public Resource {
 public:
  virtual Bytes free_memory() = 0;
  virtual std::unique_ptr<Buffer> allocate(Bytes size) = 0;
  virtual std::unique_ptr<PinnedBuffer> allocate_pinned(Bytes size) = 0;
  /// Throws Skip where the device has no such memory.
  virtual std::unique_ptr<Buffer> allocate_shared(Bytes size, Sharing sharing) = 0;
  /// The host's own stores to and loads from all of such a buffer. No kernel may run meanwhile.
  virtual void write_shared(const Buffer& to, const void* from) { std::memcpy(to.address, from, to.size); }
  virtual void read_shared(void* to, const Buffer& from) { std::memcpy(to, from.address, from.size); }
  virtual std::unique_ptr<Stream> new_stream() = 0;
  /// Loaded and ready, or null where this device has none. The name up to its first underscore is the kernel
  /// file's stem.
  virtual const Kernel* find_kernel(const std::string& name) = 0;
  /// Compiles and loads a kernel whose source needs only KERNEL, GLOBAL and u32 of the dialect. Throws Skip where
  /// there is no compiler for the card.
  virtual std::unique_ptr<Kernel> compile(const std::string& name, const std::string& source) = 0;
  /// Turns direct access to `other` on or off, and says which path copies now take. HIP takes a direct path even
  /// with access off. A CUDA card has at most eight peers at a time.
  virtual PeerPath set_peer_access(Device& /*other*/, bool /*on*/) { return PeerPath::none; }
  /// From now on a wait leaves the CPU to others, and ends some microseconds later for it. OpenCL ignores this.
  virtual void sleep_in_waits() {}
  /// The host's clock in seconds. Benchmarks read it here so that a test device can keep its own.
  virtual double now() = 0;
};

struct Probe {
  std::vector<DeviceInfo> devices;
  /// Why there are none.
  std::string problem;
};

class Backend : public Resource {
 public:
  /// The ids are left for the caller to fill in.
  virtual Probe probe() = 0;
  virtual std::unique_ptr<Device> open(int index) = 0;
};

}  // namespace hwlimits

/// Each back end's library exports this. The caller owns the result.
extern "C" hwlimits::Backend* hwlimits_new_backend(const char* name);
