// The few calls of CUDA's runtime that the back end makes, done through the driver's own library. So Windows needs
// neither the toolkit nor Microsoft's compiler, and runs the same back end as Linux. The two interfaces share their
// handles, and the numbers of their errors and attributes.
#include <cuda.h>
#include <cuda_runtime_api.h>

#include <bit>
#include <map>
#include <mutex>

#include "device/cuda/ptx.hpp"
#include "device/runtime/registry.hpp"
#include "machine/library.hpp"
#include "machine/programs.hpp"

// cuda.h renames a function to its current version, so the name must be expanded before it is quoted.
#define QUOTED(name) #name
#define DRIVER(function, ...)                                                                             \
  [&] {                                                                                                   \
    static auto* const found = hwlimits::driver().find<decltype(function)>(QUOTED(function));             \
    return found != nullptr ? static_cast<cudaError_t>(found(__VA_ARGS__)) : cudaErrorInsufficientDriver; \
  }()
#define RETURN_ON_ERROR(call) \
  if (const cudaError_t status = (call); status != cudaSuccess) return status

namespace hwlimits {
namespace {

const Library& driver() {
  static const Library library(library_file("libcuda.so.1"));
  return library;
}

struct Card {
  CUcontext context = nullptr;
  std::map<const std::string*, CUmodule> modules{};
  std::map<const void*, CUfunction> functions{};
};

/// A burn-in's or a collective's threads each work on a card.
std::mutex cards_guard;
std::map<int, Card> cards;
thread_local int current_card = 0;

/// The back end knows a kernel by an address, which here is that of its name.
const std::vector<std::string> kernel_names = ptx_kernels();
const bool are_registered = [] {
  for (const auto& name : kernel_names) register_kernel(name.c_str(), &name);
  return true;
}();

CUdeviceptr device_address(const void* pointer) { return std::bit_cast<CUdeviceptr>(pointer); }

/// The one that the vendors' libraries use too.
cudaError_t context_of(int index, CUcontext& context) {
  const std::lock_guard lock(cards_guard);
  Card& card = cards[index];
  if (card.context == nullptr) {
    CUdevice device = 0;
    RETURN_ON_ERROR(DRIVER(cuDeviceGet, &device, index));
    RETURN_ON_ERROR(DRIVER(cuDevicePrimaryCtxRetain, &card.context, device));
  }
  context = card.context;
  return cudaSuccess;
}

int attribute_or_zero(cudaDeviceAttr which, int index) {
  int value = 0;
  return cudaDeviceGetAttribute(&value, which, index) == cudaSuccess ? value : 0;
}

/// On the current card. The first use of a kernel's file has the driver compile it.
cudaError_t function_of(const void* kernel, CUfunction& function) {
  const std::lock_guard lock(cards_guard);
  Card& card = cards[current_card];
  CUfunction& loaded = card.functions[kernel];
  if (loaded == nullptr) {
    const auto& name = *static_cast<const std::string*>(kernel);
    const int architecture = 10 * attribute_or_zero(cudaDevAttrComputeCapabilityMajor, current_card) +
                             attribute_or_zero(cudaDevAttrComputeCapabilityMinor, current_card);
    const std::string* text = ptx_for(name, architecture);
    if (text == nullptr) return cudaErrorNoKernelImageForDevice;
    CUmodule& module = card.modules[text];
    if (module == nullptr) RETURN_ON_ERROR(DRIVER(cuModuleLoadData, &module, text->c_str()));
    RETURN_ON_ERROR(DRIVER(cuModuleGetFunction, &loaded, module, name.c_str()));
  }
  function = loaded;
  return cudaSuccess;
}

}  // namespace
}  // namespace hwlimits

using hwlimits::device_address;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the declarations are NVIDIA's

/// Nothing is kept from one call to the next.
cudaError_t cudaGetLastError() { return cudaSuccess; }

const char* cudaGetErrorString(cudaError_t error) {
  if (error == cudaErrorLaunchTimeout) return "the display driver's watchdog stopped a kernel";
  const char* text = nullptr;
  DRIVER(cuGetErrorString, static_cast<CUresult>(error), &text);
  return text != nullptr ? text : "unknown error";
}

cudaError_t cudaDriverGetVersion(int* version) {
  *version = 0;
  return DRIVER(cuDriverGetVersion, version);
}

cudaError_t cudaGetDeviceCount(int* count) {
  int version = 0;
  // A driver cannot compile PTX that is newer than itself, even by a minor version.
  if (cudaDriverGetVersion(&version) != cudaSuccess || version < CUDART_VERSION) return cudaErrorInsufficientDriver;
  RETURN_ON_ERROR(DRIVER(cuInit, 0));
  return DRIVER(cuDeviceGetCount, count);
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int index) {
  CUdevice device = 0;
  RETURN_ON_ERROR(DRIVER(cuDeviceGet, &device, index));
  return DRIVER(cuDeviceGetAttribute, value, static_cast<CUdevice_attribute>(which), device);
}

cudaError_t cudaDeviceGetPCIBusId(char* text, int size, int index) {
  CUdevice device = 0;
  RETURN_ON_ERROR(DRIVER(cuDeviceGet, &device, index));
  return DRIVER(cuDeviceGetPCIBusId, text, size, device);
}

/// Only the fields that the back end reads.
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int index) {
  CUdevice device = 0;
  RETURN_ON_ERROR(DRIVER(cuDeviceGet, &device, index));
  RETURN_ON_ERROR(DRIVER(cuDeviceGetName, properties->name, sizeof properties->name, device));
  RETURN_ON_ERROR(DRIVER(cuDeviceTotalMem, &properties->totalGlobalMem, device));
  const std::map<cudaDeviceAttr, int*> fields{
      {cudaDevAttrComputeCapabilityMajor, &properties->major},
      {cudaDevAttrComputeCapabilityMinor, &properties->minor},
      {cudaDevAttrIntegrated, &properties->integrated},
      {cudaDevAttrL2CacheSize, &properties->l2CacheSize},
      {cudaDevAttrGlobalMemoryBusWidth, &properties->memoryBusWidth},
      {cudaDevAttrMultiProcessorCount, &properties->multiProcessorCount},
      {cudaDevAttrMaxThreadsPerBlock, &properties->maxThreadsPerBlock},
      {cudaDevAttrMaxThreadsPerMultiProcessor, &properties->maxThreadsPerMultiProcessor},
      {cudaDevAttrWarpSize, &properties->warpSize},
      {cudaDevAttrAsyncEngineCount, &properties->asyncEngineCount},
      {cudaDevAttrEccEnabled, &properties->ECCEnabled}};
  for (const auto& [which, field] : fields) RETURN_ON_ERROR(cudaDeviceGetAttribute(field, which, index));
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int index) {
  CUcontext context = nullptr;
  RETURN_ON_ERROR(hwlimits::context_of(index, context));
  hwlimits::current_card = index;
  return DRIVER(cuCtxSetCurrent, context);
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  CUdevice device = 0;
  RETURN_ON_ERROR(DRIVER(cuDeviceGet, &device, hwlimits::current_card));
  return DRIVER(cuDevicePrimaryCtxSetFlags, device, flags);
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int index, int peer_index) {
  CUdevice device = 0;
  CUdevice peer = 0;
  RETURN_ON_ERROR(DRIVER(cuDeviceGet, &device, index));
  RETURN_ON_ERROR(DRIVER(cuDeviceGet, &peer, peer_index));
  return DRIVER(cuDeviceCanAccessPeer, can, device, peer);
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
  CUcontext context = nullptr;
  RETURN_ON_ERROR(hwlimits::context_of(peer, context));
  return DRIVER(cuCtxEnablePeerAccess, context, flags);
}

cudaError_t cudaDeviceDisablePeerAccess(int peer) {
  CUcontext context = nullptr;
  RETURN_ON_ERROR(hwlimits::context_of(peer, context));
  return DRIVER(cuCtxDisablePeerAccess, context);
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) { return DRIVER(cuMemGetInfo, free, total); }

cudaError_t cudaMalloc(void** memory, size_t size) {
  CUdeviceptr address = 0;
  const cudaError_t status = DRIVER(cuMemAlloc, &address, size);
  *memory = std::bit_cast<void*>(address);
  return status;
}

cudaError_t cudaMallocManaged(void** memory, size_t size, unsigned flags) {
  CUdeviceptr address = 0;
  const cudaError_t status = DRIVER(cuMemAllocManaged, &address, size, flags);
  *memory = std::bit_cast<void*>(address);
  return status;
}

cudaError_t cudaFree(void* memory) {
  return memory == nullptr ? cudaSuccess : DRIVER(cuMemFree, device_address(memory));
}
cudaError_t cudaHostAlloc(void** memory, size_t size, unsigned flags) {
  return DRIVER(cuMemHostAlloc, memory, size, flags);
}
cudaError_t cudaFreeHost(void* memory) { return DRIVER(cuMemFreeHost, memory); }

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t size, cudaMemcpyKind kind, cudaStream_t stream) {
  if (kind == cudaMemcpyHostToDevice) return DRIVER(cuMemcpyHtoDAsync, device_address(to), from, size, stream);
  if (kind == cudaMemcpyDeviceToHost) return DRIVER(cuMemcpyDtoHAsync, to, device_address(from), size, stream);
  return DRIVER(cuMemcpyDtoDAsync, device_address(to), device_address(from), size, stream);
}

cudaError_t cudaMemcpyPeerAsync(void* to, int to_card, const void* from, int from_card, size_t size,
                                cudaStream_t stream) {
  CUcontext target = nullptr;
  CUcontext source = nullptr;
  RETURN_ON_ERROR(hwlimits::context_of(to_card, target));
  RETURN_ON_ERROR(hwlimits::context_of(from_card, source));
  return DRIVER(cuMemcpyPeerAsync, device_address(to), target, device_address(from), source, size, stream);
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel) {
  CUfunction function = nullptr;
  RETURN_ON_ERROR(hwlimits::function_of(kernel, function));
  return DRIVER(cuFuncGetAttribute, &attributes->maxThreadsPerBlock, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
                function);
}

cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                             cudaStream_t stream) {
  CUfunction function = nullptr;
  RETURN_ON_ERROR(hwlimits::function_of(kernel, function));
  return DRIVER(cuLaunchKernel, function, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                static_cast<unsigned>(shared_bytes), stream, arguments, nullptr);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return DRIVER(cuStreamCreate, stream, flags);
}
cudaError_t cudaStreamDestroy(cudaStream_t stream) { return DRIVER(cuStreamDestroy, stream); }
cudaError_t cudaStreamQuery(cudaStream_t stream) { return DRIVER(cuStreamQuery, stream); }
cudaError_t cudaStreamSynchronize(cudaStream_t stream) { return DRIVER(cuStreamSynchronize, stream); }

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data, unsigned flags) {
  return DRIVER(cuStreamAddCallback, stream, reinterpret_cast<CUstreamCallback>(callback), data, flags);
}

cudaError_t cudaEventCreate(cudaEvent_t* event) { return DRIVER(cuEventCreate, event, CU_EVENT_DEFAULT); }
cudaError_t cudaEventDestroy(cudaEvent_t event) { return DRIVER(cuEventDestroy, event); }
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) { return DRIVER(cuEventRecord, event, stream); }

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return DRIVER(cuEventElapsedTime, milliseconds, start, end);
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return DRIVER(cuStreamBeginCapture, stream, static_cast<CUstreamCaptureMode>(mode));
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return DRIVER(cuStreamEndCapture, stream, graph);
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                          unsigned long long flags) {
  return DRIVER(cuGraphInstantiateWithFlags, executable, graph, flags);
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return DRIVER(cuGraphLaunch, executable, stream);
}
cudaError_t cudaGraphDestroy(cudaGraph_t graph) { return DRIVER(cuGraphDestroy, graph); }
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) { return DRIVER(cuGraphExecDestroy, executable); }

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
