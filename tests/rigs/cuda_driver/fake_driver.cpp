// Stands in for NVIDIA's driver library. It cannot run PTX. It holds the PTX to the card and takes each kernel's
// parameters from it, and then runs the kernel's source on the host. Its events count the work that was done, at
// set rates. HWLIMITS_FAKE_DRIVER holds one "key=value" a line.
#include <cuda.h>

#include <bit>
#include <cstring>
#include <deque>
#include <fstream>
#include <map>

#include "rigs/fake_device/emulator.hpp"
#include "rigs/fake_device/settings.hpp"

using namespace hwlimits;

struct CUctx_st {
  int card = 0;
};

struct CUmod_st {
  CUcontext context;
  std::string text;
};

struct CUfunc_st {
  CUcontext context;
  std::string name;
  std::vector<std::size_t> parameter_sizes;
};

struct CUevent_st {
  double seconds = 0;
};

struct CUgraph_st {
  std::vector<std::function<void()>> work;
};

struct CUgraphExec_st : CUgraph_st {};

struct CUstream_st {
  CUcontext context = nullptr;
  CUgraph capture = nullptr;
  /// As under Windows's display driver, work waits here until somebody asks after it.
  std::vector<std::function<void()>> batch{};
};

namespace {

constexpr double fp32_rate = 10e9;
constexpr Bytes card_memory = 64 * MiB;

const fake::Settings settings{environment("HWLIMITS_FAKE_DRIVER")};
const int architecture = settings.number("architecture", 86);
const int card_count = settings.number("cards", 1);

bool is_started = false;
std::map<int, CUctx_st> contexts;
thread_local CUcontext current = nullptr;
std::deque<CUmod_st> modules;
std::deque<CUfunc_st> functions;
double card_seconds = 0;

void* on_host(CUdeviceptr address) { return std::bit_cast<void*>(address); }

CUresult enqueue(CUstream stream, const std::function<void()>& work) {
  if (current == nullptr || stream->context != current) return CUDA_ERROR_INVALID_CONTEXT;
  (stream->capture != nullptr ? stream->capture->work : stream->batch).push_back(work);
  return CUDA_SUCCESS;
}

CUresult enqueue_copy(void* to, const void* from, std::size_t size, CUstream stream) {
  return enqueue(stream, [=] {
    std::memcpy(to, from, size);
    card_seconds += static_cast<double>(size) / fake::memory_rate * 4;
  });
}

/// The watchdog times a whole batch.
CUresult submit(CUstream stream) {
  const double started = card_seconds;
  for (const auto& work : std::exchange(stream->batch, {})) work();
  return card_seconds - started > settings.real("watchdog", 2) ? CUDA_ERROR_LAUNCH_TIMEOUT : CUDA_SUCCESS;
}

void run(const std::string& kernel, Shape shape, const std::vector<std::uint64_t>& arguments) {
  const fake::Work work = fake::run_kernel(kernel, shape, arguments, 32, false);
  const auto bytes = static_cast<double>(work.memory_bytes + work.l1_bytes + work.l2_bytes + work.shared_bytes);
  const auto flop = static_cast<double>(work.fp32_flop + work.fp64_flop);
  card_seconds +=
      1e-6 + std::max({bytes / fake::memory_rate, flop / fp32_rate, static_cast<double>(work.hops) * 400e-9});
  if (kernel == "atomics_add") card_seconds += static_cast<double>(work.atomics) * 100e-9;
  // These two do nothing that is counted.
  if (kernel == "spin_steps") card_seconds += static_cast<double>(arguments[0]) * 1e-6;
  if (kernel == "diverge_arms") card_seconds += static_cast<double>(arguments[1]) * 20e-6;
}

int attribute_of(CUdevice_attribute which) {
  switch (which) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
      return architecture / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
      return architecture % 10;
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE:
      return MiB;
    case CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH:
      return 192;
    case CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE:
      return 7'000'000;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
      return 128;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR:
      return 256;
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR:
      return 65536;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR:
      return 102400;
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE:
      return 32;
    case CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT:
      return 2;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
    case CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY:
    case CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT:
      return 1;
    default:
      return 0;
  }
}

template <class Value, class Given>
CUresult answer(Value* place, Given value) {
  *place = static_cast<Value>(value);
  return is_started ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
}

CUresult answer_text(char* place, int size, const std::string& text) {
  std::memcpy(place, text.c_str(), std::min<std::size_t>(size, text.size() + 1));
  return CUDA_SUCCESS;
}

template <class Object>
CUresult destroy(Object* object) {
  delete object;
  return CUDA_SUCCESS;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the declarations are NVIDIA's

CUresult cuDriverGetVersion(int* version) {
  *version = settings.number("version", CUDA_VERSION);
  return CUDA_SUCCESS;
}

/// NVRTC asks for the driver's cache through this, and does without.
CUresult cuGetExportTable(const void** /*table*/, const CUuuid* /*id*/) { return CUDA_ERROR_NOT_SUPPORTED; }

CUresult cuInit(unsigned /*flags*/) {
  is_started = true;
  return card_count > 0 ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuGetErrorString(CUresult error, const char** text) {
  static std::string words;
  words = fmt::format("the stand-in's error {}", static_cast<int>(error));
  return answer(text, words.c_str());
}

CUresult cuDeviceGetCount(int* count) { return answer(count, card_count); }
/// A handle is not its index.
CUresult cuDeviceGet(CUdevice* device, int index) { return answer(device, 100 + index); }
CUresult cuDeviceGetName(char* name, int size, CUdevice /*device*/) {
  return answer_text(name, size, "NVIDIA stand-in");
}
CUresult cuDeviceTotalMem(size_t* size, CUdevice /*device*/) { return answer(size, card_memory); }
CUresult cuDeviceCanAccessPeer(int* can, CUdevice /*device*/, CUdevice /*peer*/) { return answer(can, 1); }

CUresult cuDeviceGetPCIBusId(char* text, int size, CUdevice device) {
  return answer_text(text, size, fmt::format("0000:{:02X}:00.0", device - 100 + 10));
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice device) {
  return device < 100 ? CUDA_ERROR_INVALID_DEVICE : answer(value, attribute_of(which));
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return answer(context, &contexts[device]);
}
CUresult cuDevicePrimaryCtxSetFlags(CUdevice /*device*/, unsigned /*flags*/) { return CUDA_SUCCESS; }
CUresult cuCtxSetCurrent(CUcontext context) { return answer(&current, context); }
CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned /*flags*/) {
  return peer == current ? CUDA_ERROR_INVALID_DEVICE : CUDA_SUCCESS;
}
CUresult cuCtxDisablePeerAccess(CUcontext peer) { return cuCtxEnablePeerAccess(peer, 0); }

CUresult cuMemGetInfo(size_t* free, size_t* total) {
  *total = card_memory;
  return answer(free, card_memory / 2);
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t size) {
  if (current == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
  return answer(address, std::bit_cast<CUdeviceptr>(std::memset(std::malloc(size), 0xAB, size)));
}

CUresult cuMemAllocManaged(CUdeviceptr* address, size_t size, unsigned flags) {
  return flags == CU_MEM_ATTACH_GLOBAL ? cuMemAlloc(address, size) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemHostAlloc(void** memory, size_t size, unsigned /*flags*/) {
  return answer(memory, std::malloc(size));
}
CUresult cuMemFree(CUdeviceptr address) { return cuMemFreeHost(on_host(address)); }

CUresult cuMemFreeHost(void* memory) {
  std::free(memory);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t size, CUstream stream) {
  return enqueue_copy(on_host(to), from, size, stream);
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t size, CUstream stream) {
  return enqueue_copy(to, on_host(from), size, stream);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
  return enqueue_copy(on_host(to), on_host(from), size, stream);
}

CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext target, CUdeviceptr from, CUcontext source, size_t size,
                           CUstream stream) {
  return target == source ? CUDA_ERROR_INVALID_CONTEXT : cuMemcpyDtoDAsync(to, from, size, stream);
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  const std::string text = static_cast<const char*>(image);
  // The only machine code is NVRTC's of this kernel.
  if (text.starts_with("\177ELF"))
    return answer(module, &modules.emplace_back(CUmod_st{current, ".entry launch_count(\n.param .u64 count\n)"}));
  const std::string target = keyed_value(text, ".target");
  const auto number = leading_integer(replaced(target, "sm_", ""));
  if (settings.has("journal")) std::ofstream(Path(settings.text("journal")), std::ios::app) << target << '\n';
  if (!number || *number > architecture || (target.ends_with('a') && number != architecture))
    return CUDA_ERROR_INVALID_PTX;
  return answer(module, &modules.emplace_back(CUmod_st{current, text}));
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  const std::size_t start = module->text.find(fmt::format(".entry {}(", name));
  if (start == std::string::npos) return CUDA_ERROR_NOT_FOUND;
  CUfunc_st& found = functions.emplace_back(CUfunc_st{module->context, name, {}});
  for (const auto& line : split(module->text.substr(start, module->text.find(')', start) - start), '\n')) {
    // Such as ".param .u64 name_param_0,".
    if (line.starts_with(".param"))
      found.parameter_sizes.push_back(*leading_integer(line.substr(std::strlen(".param .u"))) / 8);
  }
  return answer(function, &found);
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute which, CUfunction /*function*/) {
  return answer(value, which == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? 256 : 0);
}

CUresult cuLaunchKernel(CUfunction function, unsigned blocks, unsigned /*y*/, unsigned /*z*/, unsigned threads,
                        unsigned /*y*/, unsigned /*z*/, unsigned /*shared_bytes*/, CUstream stream,
                        void** parameters, void** /*extra*/) {
  if (function->context != current) return CUDA_ERROR_INVALID_HANDLE;
  if (!fake::has_kernel(function->name)) return CUDA_ERROR_NOT_SUPPORTED;
  std::vector<std::uint64_t> arguments(function->parameter_sizes.size());
  for (std::size_t i = 0; i < arguments.size(); ++i)
    std::memcpy(&arguments[i], parameters[i], function->parameter_sizes[i]);
  return enqueue(stream, [=] { run(function->name, {blocks, threads}, arguments); });
}

CUresult cuStreamCreate(CUstream* stream, unsigned /*flags*/) { return answer(stream, new CUstream_st{current}); }
CUresult cuStreamDestroy(CUstream stream) { return destroy(stream); }
CUresult cuStreamQuery(CUstream stream) { return submit(stream); }
CUresult cuStreamSynchronize(CUstream stream) { return submit(stream); }

CUresult cuStreamAddCallback(CUstream stream, CUstreamCallback callback, void* data, unsigned flags) {
  return flags != 0 ? CUDA_ERROR_INVALID_VALUE : enqueue(stream, [=] { callback(stream, CUDA_SUCCESS, data); });
}

CUresult cuEventCreate(CUevent* event, unsigned /*flags*/) { return answer(event, new CUevent_st); }
CUresult cuEventDestroy(CUevent event) { return destroy(event); }

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return enqueue(stream, [=] { event->seconds = card_seconds; });
}

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return answer(milliseconds, 1e3 * (end->seconds - start->seconds));
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode /*mode*/) {
  return answer(&stream->capture, new CUgraph_st);
}
CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  return answer(graph, std::exchange(stream->capture, nullptr));
}
CUresult cuGraphDestroy(CUgraph graph) { return destroy(graph); }
CUresult cuGraphExecDestroy(CUgraphExec executable) { return destroy(executable); }

CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph, unsigned long long /*flags*/) {
  return answer(executable, new CUgraphExec_st{*graph});
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  append(stream->batch, executable->work);
  return CUDA_SUCCESS;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
