#include <type_traits>

#include "device/opencl/opencl.hpp"
#include "machine/clock.hpp"
#include "machine/files.hpp"

namespace hwlimits {
namespace {

template <auto release>
struct Release {
  template <class Handle>
  void operator()(Handle handle) const {
    release(handle);
  }
};

template <class Handle, auto release>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release<release>>;
using Memory = Owned<cl_mem, clReleaseMemObject>;
using Queue = Owned<cl_command_queue, clReleaseCommandQueue>;
using Event = Owned<cl_event, clReleaseEvent>;

struct ClBuffer : Buffer {
  Memory memory;
};

/// OpenCL has no call to pin memory. Drivers pin a host-allocated buffer, which stays mapped here.
class ClPinned : public PinnedBuffer {
 public:
  ClPinned(cl_context context, cl_device_id device, Bytes bytes)
      : queue_(CREATED(clCreateCommandQueue, context, device, 0)),
        memory_(CREATED(clCreateBuffer, context, CL_MEM_ALLOC_HOST_PTR, bytes, nullptr)) {
    data = static_cast<std::byte*>(CREATED(clEnqueueMapBuffer, queue_.get(), memory_.get(), CL_TRUE,
                                           CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, nullptr, nullptr));
    size = bytes;
  }
  ~ClPinned() override {
    clEnqueueUnmapMemObject(queue_.get(), memory_.get(), data, 0, nullptr, nullptr);
    clFinish(queue_.get());
  }

 private:
  Queue queue_;
  Memory memory_;
};

struct ClKernel : Kernel {
  Owned<cl_kernel, clReleaseKernel> kernel;
};

cl_mem memory_of(const Buffer& buffer) { return static_cast<const ClBuffer&>(buffer).memory.get(); }

bool has_kernel(cl_program program, const std::string& name) {
  std::string names(16 * KiB, '\0');
  CHECKED(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES, names.size(), names.data(), nullptr);
  return contains(split(trim(names), ';'), name);
}

class ClStream : public Stream {
 public:
  ClStream(cl_context context, cl_device_id device)
      : queue_(CREATED(clCreateCommandQueue, context, device, CL_QUEUE_PROFILING_ENABLE)) {}
  ~ClStream() override { clFinish(queue_.get()); }

  void to_device(const Buffer& to, const void* from, Bytes size) override {
    enqueue("clEnqueueWriteBuffer", clEnqueueWriteBuffer, memory_of(to), CL_FALSE, 0, size, from);
  }
  void to_host(void* to, const Buffer& from, Bytes size) override {
    enqueue("clEnqueueReadBuffer", clEnqueueReadBuffer, memory_of(from), CL_FALSE, 0, size, to);
  }
  void copy(const Buffer& to, const Buffer& from, Bytes size) override {
    enqueue("clEnqueueCopyBuffer", clEnqueueCopyBuffer, memory_of(from), memory_of(to), 0, 0, size);
  }

  void launch(const Kernel& kernel, Shape shape, Arguments arguments) override {
    cl_kernel handle = static_cast<const ClKernel&>(kernel).kernel.get();
    cl_uint index = 0;
    for (const auto& argument : arguments) {
      if (argument.buffer != nullptr) {
        cl_mem memory = memory_of(*argument.buffer);
        CHECKED(clSetKernelArg, handle, index++, sizeof(cl_mem), &memory);
      } else {
        CHECKED(clSetKernelArg, handle, index++, argument.size, &argument.bits);
      }
    }
    const std::size_t total = shape.total();
    const std::size_t block = shape.threads;
    enqueue("clEnqueueNDRangeKernel", clEnqueueNDRangeKernel, handle, 1, nullptr, &total, &block);
  }

  void call_back(const std::function<void()>& function) override {
    cl_event marker = nullptr;
    CHECKED(clEnqueueMarkerWithWaitList, queue_.get(), 0, nullptr, &marker);
    marker_.reset(marker);
    const auto call = [](cl_event, cl_int, void* data) { (*static_cast<std::function<void()>*>(data))(); };
    const cl_int status =
        clSetEventCallback(marker, CL_COMPLETE, call, const_cast<std::function<void()>*>(&function));
    if (status == CL_INVALID_OPERATION) {
      // The work before it may use buffers that the caller is about to free.
      wait();
      throw Skip("the driver offers no callbacks");
    }
    require_cl(status, "clSetEventCallback");
  }

  void flush() override { CHECKED(clFlush, queue_.get()); }
  void wait() override { CHECKED(clFinish, queue_.get()); }

  void start_timer() override {
    first_.reset();
    last_.reset();
    timing_ = true;
  }
  void stop_timer() override { timing_ = false; }

  double timer_seconds() override {
    wait();
    cl_ulong started = 0;
    cl_ulong ended = 0;
    CHECKED(clGetEventProfilingInfo, first_.get(), CL_PROFILING_COMMAND_START, sizeof started, &started, nullptr);
    CHECKED(clGetEventProfilingInfo, (last_ ? last_ : first_).get(), CL_PROFILING_COMMAND_END, sizeof ended, &ended,
            nullptr);
    return 1e-9 * static_cast<double>(ended - started);
  }

 private:
  /// Events cost time, so commands carry one only while the timer runs.
  template <class Command, class... Parameters>
  void enqueue(const char* name, Command command, Parameters... parameters) {
    cl_event event = nullptr;
    require_cl(command(queue_.get(), parameters..., 0, nullptr, timing_ ? &event : nullptr), name);
    if (timing_) (first_ ? last_ : first_).reset(event);
  }

  Queue queue_;
  bool timing_ = false;
  Event first_;
  Event last_;
  Event marker_;
};

class ClDevice : public Device {
 public:
  explicit ClDevice(cl_device_id device)
      : device_(device), context_(CREATED(clCreateContext, nullptr, 1, &device_, nullptr, nullptr)) {}

  /// OpenCL cannot say what is free, so leave half to the desktop and other programs.
  Bytes free_memory() override { return device_value<cl_ulong>(device_, CL_DEVICE_GLOBAL_MEM_SIZE) / 2; }

  std::unique_ptr<Buffer> allocate(Bytes size) override { return create_buffer(size, 0); }

  /// The driver of a card with memory of its own may copy such a buffer there, and its rate would pass for the
  /// link's.
  std::unique_ptr<Buffer> allocate_shared(Bytes size, Sharing sharing) override {
    if (sharing == Sharing::managed) throw Skip("OpenCL 1.2 has no managed memory");
    // A CPU has no other memory, though a simulator of one may not say so.
    const bool is_cpu = (device_value<cl_device_type>(device_, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0;
    if (!is_cpu && device_value<cl_bool>(device_, CL_DEVICE_HOST_UNIFIED_MEMORY) == 0)
      throw Skip("OpenCL cannot keep a buffer in the host's memory");
    return create_buffer(size, CL_MEM_ALLOC_HOST_PTR);
  }
  void write_shared(const Buffer& to, const void* from) override {
    with_mapping(to, [&](void* data) { std::memcpy(data, from, to.size); });
  }
  void read_shared(void* to, const Buffer& from) override {
    with_mapping(from, [&](void* data) { std::memcpy(to, data, from.size); });
  }

  std::unique_ptr<PinnedBuffer> allocate_pinned(Bytes size) override {
    return std::make_unique<ClPinned>(context_.get(), device_, size);
  }
  std::unique_ptr<Stream> new_stream() override { return std::make_unique<ClStream>(context_.get(), device_); }

  const Kernel* find_kernel(const std::string& name) override {
    if (const auto loaded = kernels_.find(name); loaded != kernels_.end()) return &loaded->second;
    const std::string stem = name.substr(0, name.find('_'));
    if (!kernel_sources().contains(stem) || !has_kernel(program(stem), name)) return nullptr;
    Owned<cl_kernel, clReleaseKernel> handle(CREATED(clCreateKernel, program(stem), name.c_str()));
    std::size_t max_block = 0;
    CHECKED(clGetKernelWorkGroupInfo, handle.get(), device_, CL_KERNEL_WORK_GROUP_SIZE, sizeof max_block,
            &max_block, nullptr);
    ClKernel& kernel = kernels_[name];
    kernel.kernel = std::move(handle);
    kernel.max_block = static_cast<std::uint32_t>(max_block);
    return &kernel;
  }

  std::unique_ptr<Kernel> compile(const std::string& name, const std::string& source) override {
    auto kernel = std::make_unique<ClKernel>();
    kernel->kernel.reset(CREATED(clCreateKernel, build(name, source).get(), name.c_str()));
    return kernel;
  }

  double now() override { return now_seconds(); }

 private:
  using Program = Owned<cl_program, clReleaseProgram>;

  std::unique_ptr<Buffer> create_buffer(Bytes size, cl_mem_flags flags) const {
    auto buffer = std::make_unique<ClBuffer>();
    buffer->memory.reset(CREATED(clCreateBuffer, context_.get(), CL_MEM_READ_WRITE | flags, size, nullptr));
    buffer->size = size;
    return buffer;
  }

  void with_mapping(const Buffer& buffer, const std::function<void(void*)>& use) const {
    const Queue queue(CREATED(clCreateCommandQueue, context_.get(), device_, 0));
    void* data = CREATED(clEnqueueMapBuffer, queue.get(), memory_of(buffer), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                         buffer.size, 0, nullptr, nullptr);
    use(data);
    CHECKED(clEnqueueUnmapMemObject, queue.get(), memory_of(buffer), data, 0, nullptr, nullptr);
    CHECKED(clFinish, queue.get());
  }

  std::string build_options(const std::string& source) const {
    std::string options = "-w " + environment("HWLIMITS_OPENCL_OPTIONS");
    if (has_extension(device_, "cl_khr_fp64")) options += " -DHAS_FP64";
    if (has_extension(device_, "cl_khr_fp16")) options += " -DHAS_FP16";
    if (has_extension(device_, "cl_khr_subgroups") || has_extension(device_, "cl_intel_subgroups"))
      options += " -DHAS_SUB_GROUPS";
    // Khronos sub-groups exist only from OpenCL C 2.0 on, and the default is 1.2.
    if (source.find("sub_group") != std::string::npos && has_extension(device_, "cl_khr_subgroups")) {
      options +=
          device_text(device_, CL_DEVICE_VERSION).starts_with("OpenCL 2") ? " -cl-std=CL2.0" : " -cl-std=CL3.0";
    }
    return options;
  }

  Program build(const std::string& name, const std::string& kernels) const {
    const std::string source = kernel_sources().at("dialect") + kernels;
    const char* text = source.c_str();
    Program program(CREATED(clCreateProgramWithSource, context_.get(), 1, &text, nullptr));
    if (clBuildProgram(program.get(), 1, &device_, build_options(source).c_str(), nullptr, nullptr) != CL_SUCCESS) {
      std::string log(1 * MiB, '\0');
      clGetProgramBuildInfo(program.get(), device_, CL_PROGRAM_BUILD_LOG, log.size(), log.data(), nullptr);
      throw Error("the driver cannot compile the {} kernels: {}", name, printable(trim(log).substr(0, 400)));
    }
    return program;
  }

  cl_program program(const std::string& stem) {
    Program& built = programs_[stem];
    if (!built) built = build(stem, kernel_sources().at(stem));
    return built.get();
  }

  cl_device_id device_;
  Owned<cl_context, clReleaseContext> context_;
  std::map<std::string, Program> programs_;
  std::map<std::string, ClKernel> kernels_;
};

}  // namespace

std::unique_ptr<Device> open_opencl_device(cl_device_id device) { return std::make_unique<ClDevice>(device); }

}  // namespace hwlimits
