#include <array>
#include <map>
#include <typeinfo>

#include "device/runtime/api.hpp"
#include "device/runtime/registry.hpp"
#include "machine/clock.hpp"

namespace hwlimits {
namespace {

std::map<std::string, const void*>& compiled_kernels() {
  static std::map<std::string, const void*> kernels;
  return kernels;
}

constexpr int unknown_device = -1;
thread_local int selected_device = unknown_device;

/// Skips the call where it can, to keep it out of launch timings.
void select(int device) {
  if (selected_device == device) return;
  CHECKED(SetDevice, device);
  selected_device = device;
}

template <class Handle, auto destroy>
class Owned {
 public:
  Owned() = default;
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() {
    if (handle != nullptr) (void)destroy(handle);
  }
  Handle handle = nullptr;
};

struct RuntimeBuffer : Buffer {
  /// One of these two holds it.
  Owned<void*, API(Free)> memory;
  Owned<void*, free_pinned_memory> mapped;
  int device = 0;
};

struct RuntimePinned : PinnedBuffer {
  Owned<void*, free_pinned_memory> memory;
};

struct RuntimeKernel : Kernel {
  const void* function = nullptr;
};

struct RuntimeGraph : Graph {
  Owned<API(GraphExec_t), API(GraphExecDestroy)> executable;
};

const RuntimeBuffer& own(const Buffer& buffer) { return static_cast<const RuntimeBuffer&>(buffer); }

class RuntimeStream : public Stream {
 public:
  explicit RuntimeStream(int device) : device_(device) {
    select(device_);
    CHECKED(StreamCreateWithFlags, &stream_.handle, API(StreamNonBlocking));
    CHECKED(EventCreate, &started_.handle);
    CHECKED(EventCreate, &stopped_.handle);
  }

  void to_device(const Buffer& to, const void* from, Bytes size) override {
    CHECKED(MemcpyAsync, own(to).memory.handle, from, size, API(MemcpyHostToDevice), current());
  }

  void to_host(void* to, const Buffer& from, Bytes size) override {
    CHECKED(MemcpyAsync, to, own(from).memory.handle, size, API(MemcpyDeviceToHost), current());
  }

  void copy(const Buffer& to, const Buffer& from, Bytes size) override {
    if (own(to).device == own(from).device) {
      CHECKED(MemcpyAsync, own(to).memory.handle, own(from).memory.handle, size, API(MemcpyDeviceToDevice),
              current());
    } else {
      CHECKED(MemcpyPeerAsync, own(to).memory.handle, own(to).device, own(from).memory.handle, own(from).device,
              size, current());
    }
  }

  void launch(const Kernel& kernel, Shape shape, Arguments arguments) override {
    std::array<void*, 16> values{};
    std::size_t count = 0;
    for (const auto& argument : arguments) {
      const void* value = &argument.bits;
      if (argument.buffer != nullptr) value = &argument.buffer->address;
      values.at(count++) = const_cast<void*>(value);
    }
    if (typeid(kernel) != typeid(RuntimeKernel)) return Compiler::launch(kernel, shape, values.data(), current());
    CHECKED(LaunchKernel, static_cast<const RuntimeKernel&>(kernel).function,
            dim3(static_cast<unsigned>(shape.blocks)), dim3(shape.threads), values.data(), 0, current());
  }

  /// HIP 5.2 declares the newer LaunchHostFunc, but does not have it.
  void call_back(const std::function<void()>& function) override {
    const auto call = [](API(Stream_t), API(Error_t), void* data) {
      (*static_cast<std::function<void()>*>(data))();
    };
    CHECKED(StreamAddCallback, current(), call, const_cast<std::function<void()>*>(&function), 0);
  }

  /// Drivers that hold work back in batches, as under Windows and WSL, submit it when the stream is queried.
  void flush() override { finished(); }
  void wait() override { CHECKED(StreamSynchronize, current()); }

  bool finished() override {
    const auto status = API(StreamQuery)(current());
    if (status == API(ErrorNotReady)) {
      (void)API(GetLastError)();
      return false;
    }
    require_success(status, API_NAME "StreamQuery");
    return true;
  }

  void* native() override {
    CHECKED(SetDevice, device_);
    // The library that gets the handle may choose another card.
    selected_device = unknown_device;
    return stream_.handle;
  }

  void start_timer() override { CHECKED(EventRecord, started_.handle, current()); }
  void stop_timer() override { CHECKED(EventRecord, stopped_.handle, current()); }

  double timer_seconds() override {
    wait();
    float milliseconds = 0;
    CHECKED(EventElapsedTime, &milliseconds, started_.handle, stopped_.handle);
    return 1e-3 * milliseconds;
  }

  std::unique_ptr<Graph> record(const std::function<void()>& enqueue) override {
    Owned<API(Graph_t), API(GraphDestroy)> captured;
    CHECKED(StreamBeginCapture, current(), API(StreamCaptureModeThreadLocal));
    enqueue();
    CHECKED(StreamEndCapture, current(), &captured.handle);
    auto graph = std::make_unique<RuntimeGraph>();
    CHECKED(GraphInstantiateWithFlags, &graph->executable.handle, captured.handle, 0);
    return graph;
  }

  void replay(const Graph& graph) override {
    CHECKED(GraphLaunch, static_cast<const RuntimeGraph&>(graph).executable.handle, current());
  }

 private:
  API(Stream_t) current() const {
    select(device_);
    return stream_.handle;
  }

  int device_;
  Owned<API(Stream_t), API(StreamDestroy)> stream_;
  Owned<API(Event_t), API(EventDestroy)> started_;
  Owned<API(Event_t), API(EventDestroy)> stopped_;
};

class RuntimeDevice : public Device {
 public:
  explicit RuntimeDevice(int index) : index_(index) {
    select(index_);
    // Runtimes that create the context lazily do it here.
    CHECKED(Free, nullptr);
  }

  Bytes free_memory() override {
    select(index_);
    std::size_t free = 0;
    std::size_t total = 0;
    CHECKED(MemGetInfo, &free, &total);
    return free;
  }

  std::unique_ptr<Buffer> allocate(Bytes size) override {
    select(index_);
    auto buffer = std::make_unique<RuntimeBuffer>();
    CHECKED(Malloc, &buffer->memory.handle, size);
    buffer->size = size;
    buffer->address = buffer->memory.handle;
    buffer->device = index_;
    return buffer;
  }

  std::unique_ptr<PinnedBuffer> allocate_pinned(Bytes size) override {
    select(index_);
    auto buffer = std::make_unique<RuntimePinned>();
    buffer->memory.handle = allocate_pinned_memory(size);
    buffer->data = static_cast<std::byte*>(buffer->memory.handle);
    buffer->size = size;
    return buffer;
  }

  std::unique_ptr<Buffer> allocate_shared(Bytes size, Sharing sharing) override {
    select(index_);
    auto buffer = std::make_unique<RuntimeBuffer>();
    if (sharing == Sharing::mapped) {
      buffer->address = buffer->mapped.handle = allocate_pinned_memory(size);
    } else {
      if (!has_managed_memory(index_)) throw Skip("this card and driver have no managed memory");
      CHECKED(MallocManaged, &buffer->memory.handle, size, API(MemAttachGlobal));
      buffer->address = buffer->memory.handle;
    }
    buffer->size = size;
    buffer->device = index_;
    return buffer;
  }

  std::unique_ptr<Stream> new_stream() override { return std::make_unique<RuntimeStream>(index_); }

  const Kernel* find_kernel(const std::string& name) override {
    if (const auto loaded = kernels_.find(name); loaded != kernels_.end()) return &loaded->second;
    const auto compiled = compiled_kernels().find(name);
    if (compiled == compiled_kernels().end()) return nullptr;
    select(index_);
    // Kernels load lazily. Asking for the attributes does it now, outside any timing.
    API(FuncAttributes) attributes{};
    CHECKED(FuncGetAttributes, &attributes, compiled->second);
    RuntimeKernel& kernel = kernels_[name];
    kernel.function = compiled->second;
    kernel.max_block = static_cast<std::uint32_t>(attributes.maxThreadsPerBlock);
    return &kernel;
  }

  std::unique_ptr<Kernel> compile(const std::string& name, const std::string& source) override {
    select(index_);
    if (!compiler_) compiler_ = std::make_unique<Compiler>(compiler_names(index_));
    return compiler_->compile(name, source);
  }

  PeerPath set_peer_access(Device& other, bool on) override {
    const auto* peer = dynamic_cast<const RuntimeDevice*>(&other);
    if (peer == nullptr) return PeerPath::none;
    select(index_);
    int possible = 0;
    CHECKED(DeviceCanAccessPeer, &possible, index_, peer->index_);
    bool& enabled = peers_[peer->index_];
    if (on && possible != 0 && !enabled) CHECKED(DeviceEnablePeerAccess, peer->index_, 0);
    if (!on && enabled) CHECKED(DeviceDisablePeerAccess, peer->index_);
    enabled = on && possible != 0;
    const bool is_direct = peer_copies_need_access ? enabled : possible != 0;
    return is_direct ? PeerPath::direct : PeerPath::through_host;
  }

  void sleep_in_waits() override {
    select(index_);
    CHECKED(SetDeviceFlags, API(DeviceScheduleBlockingSync));
  }

  double now() override { return now_seconds(); }

 private:
  int index_;
  std::map<std::string, RuntimeKernel> kernels_;
  std::map<int, bool> peers_;
  std::unique_ptr<Compiler> compiler_;
};

class RuntimeBackend : public Backend {
 public:
  Probe probe() override { return probe_vendor(); }
  std::unique_ptr<Device> open(int index) override { return std::make_unique<RuntimeDevice>(index); }
};

}  // namespace

bool register_kernel(const char* name, const void* function) {
  return compiled_kernels().emplace(name, function).second;
}

}  // namespace hwlimits

hwlimits::Backend* hwlimits_new_backend(const char* /*name*/) { return new hwlimits::RuntimeBackend; }
