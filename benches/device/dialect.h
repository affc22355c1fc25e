// The language that kernels are written in: the C that nvcc, hipcc and OpenCL all compile, given these names. The
// build puts this header before every kernel file. The test device defines DIALECT_HOST and supplies its own
// first half.

#if defined(__OPENCL_VERSION__) || defined(__OPENCL_C_VERSION__)

#define DIALECT_OPENCL 1
#pragma OPENCL FP_CONTRACT ON
// The back end defines these from the device's own list: some compilers claim extensions that the device lacks.
#ifdef HAS_FP64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#ifdef HAS_FP16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

typedef uchar u8;
typedef ushort u16;
typedef uint u32;
typedef ulong u64;
typedef uint4 u32x4;

#define KERNEL(name, parameters) __kernel void name parameters
#define FUNCTION static inline
#define GLOBAL __global
#define SHARED __local
#define THREAD_ID ((u32)get_local_id(0))
#define BLOCK_ID ((u32)get_group_id(0))
#define BLOCK_SIZE ((u32)get_local_size(0))
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define ATOMIC_ADD(address, value) atomic_add(address, value)
#define LOAD_PAST_L1(address) (*(volatile GLOBAL const u32x4*)(address))
// A buffer may move between launches, so chains hold offsets.
#define CHAIN_ORIGIN(chain) ((u64)0)
#define CHAIN_FOLLOW(chain, link) (*(GLOBAL const u64*)((GLOBAL const u8*)(chain) + (link)))
#define make_u32x4(a, b, c, d) ((u32x4)(a, b, c, d))
#define FUSED_MULTIPLY_ADD fma
#define float_of(bits) as_float(bits)
#define bits_of(real) as_uint(real)
#define cycle_count() ((u64)0)
#define nanosecond_count() ((u64)0)

#elif !defined(DIALECT_HOST)

#ifdef __HIP__
#define DIALECT_HIP 1
#include <hip/hip_runtime.h>
// The order matters in HIP 5.
#include <hip/hip_fp16.h>
#else
#define DIALECT_CUDA 1
#include <cuda_fp16.h>
#endif
#include "device/runtime/registry.hpp"

#define HAS_FP64 1

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;

#define KERNEL(name, parameters)                                                  \
  extern "C" __global__ void name parameters;                                     \
  static const bool name##_known = hwlimits::register_kernel(#name, (void*)name); \
  extern "C" __global__ void name parameters
#define FUNCTION static __device__ inline __attribute__((always_inline, unused))
#define GLOBAL
#define SHARED __shared__
#define THREAD_ID ((u32)threadIdx.x)
#define BLOCK_ID ((u32)blockIdx.x)
#define BLOCK_SIZE ((u32)blockDim.x)
#define BARRIER() __syncthreads()
#define ATOMIC_ADD(address, value) atomicAdd(address, value)
#define CHAIN_ORIGIN(chain) ((u64)(chain))
#define float_of(bits) __uint_as_float(bits)
#define bits_of(real) __float_as_uint(real)

#ifdef DIALECT_HIP
typedef u32 u32x4 __attribute__((ext_vector_type(4)));
#define make_u32x4(a, b, c, d) (u32x4{a, b, c, d})
#define LOAD_PAST_L1(address) (*(volatile const __attribute__((address_space(1))) u32x4*)(address))
#define CHAIN_FOLLOW(chain, link) (*(const __attribute__((address_space(1))) u64*)(link))
// Left to itself, the compiler splits some FP32 multiply-adds in two when it packs them.
FUNCTION float fused(float x, float factor, float term) { return __builtin_fmaf(x, factor, term); }
template <class Real>
FUNCTION Real fused(Real x, Real factor, Real term) {
  return x * factor + term;
}
#define MULTIPLY_ADD fused
#define FUSED_MULTIPLY_ADD fused
// AMD's counters differ in rate and width from one generation to the next.
#define cycle_count() ((u64)0)
#define nanosecond_count() ((u64)0)
#else
typedef uint4 u32x4;
#define make_u32x4(a, b, c, d) make_uint4(a, b, c, d)
#define LOAD_PAST_L1(address) __ldcg(address)
// A plain dereference would be a generic load, which first asks which memory the address is in.
#define CHAIN_FOLLOW(chain, link) __ldca((const u64*)(link))
#define cycle_count() ((u64)clock64())
FUNCTION u64 nanosecond_count() {
  u64 time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time)::"memory");
  return time;
}
#endif

#endif

// The work that a benchmark counts goes through these, so that the test device can count it too.
#ifndef DIALECT_HOST
#define LOAD(address) (*(address))
#define STORE(address, value) (*(address) = (value))
#ifndef MULTIPLY_ADD
#define MULTIPLY_ADD(x, factor, term) ((x) * (factor) + (term))
#endif
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")
#endif

// Non-temporal accesses tell the caches that the data will not be used again. OpenCL C has none of its own.
#if defined(DIALECT_CUDA)
#define LOAD_ONCE(address) __ldcs(address)
#define STORE_ONCE(address, value) __stcs(address, value)
#elif defined(DIALECT_HIP) || defined(__AMDGCN__)
#define LOAD_ONCE(address) __builtin_nontemporal_load(address)
#define STORE_ONCE(address, value) __builtin_nontemporal_store(value, address)
#endif

// AMD's compiler waits for each volatile load before it starts the next, so there the four are written out. The
// cache bits are those of a load that must miss the first level. That holds for HIP and for ROCm's OpenCL.
#if defined(__gfx906__) || defined(__gfx908__) || defined(__gfx90a__) || defined(__gfx90c__)
#define AMD_LOAD(to, from) "global_load_dwordx4 " to ", " from ", off glc\n"
#elif defined(__gfx942__) || defined(__gfx950__)
#define AMD_LOAD(to, from) "global_load_dwordx4 " to ", " from ", off sc0 sc1\n"
#elif defined(__GFX10__) || defined(__gfx1030__)
#define AMD_LOAD(to, from) "global_load_dwordx4 " to ", " from ", off glc dlc\n"
#elif defined(__GFX11__) || defined(__gfx1100__) || defined(__gfx1101__)
#define AMD_LOAD(to, from) "global_load_b128 " to ", " from ", off glc\n"
#elif defined(__gfx1200__) || defined(__gfx1201__)
#define AMD_LOAD(to, from) "global_load_b128 " to ", " from ", off scope:SCOPE_DEV\n"
#define AMD_WAIT "s_wait_loadcnt 0x0"
#endif

// Loads four vectors that lie a block's width apart, all in flight at once.
#ifdef AMD_LOAD
#ifndef AMD_WAIT
#define AMD_WAIT "s_waitcnt vmcnt(0)"
#endif
#define LOAD_4_PAST_L1(into, address)                                                                           \
  __asm__ volatile(AMD_LOAD("%0", "%4") AMD_LOAD("%1", "%5") AMD_LOAD("%2", "%6") AMD_LOAD("%3", "%7") AMD_WAIT \
                   : "=&v"((into)[0]), "=&v"((into)[1]), "=&v"((into)[2]), "=&v"((into)[3])                     \
                   : "v"(address), "v"((address) + BLOCK_SIZE), "v"((address) + 2 * BLOCK_SIZE),                \
                     "v"((address) + 3 * BLOCK_SIZE))
#else
#define LOAD_4_PAST_L1(into, address) \
  UNROLL for (u32 i = 0; i < 4; ++i)(into)[i] = LOAD_PAST_L1((address) + i * BLOCK_SIZE)
#endif

#define GLOBAL_ID ((u64)BLOCK_ID * BLOCK_SIZE + THREAD_ID)

#ifndef DIALECT_HOST
// One thread stores the cycles and the nanoseconds between these two, which give the clock under load.
#define START_CLOCK()                    \
  const u64 first_cycle = cycle_count(); \
  const u64 first_nanosecond = nanosecond_count()
#define STOP_CLOCK(stamps)                               \
  if (GLOBAL_ID == 0) {                                  \
    (stamps)[0] = cycle_count() - first_cycle;           \
    (stamps)[1] = nanosecond_count() - first_nanosecond; \
  }
#endif

// A block owns BLOCK_SIZE * per_thread consecutive elements. A thread starts here and steps by BLOCK_SIZE, so
// that neighbours touch neighbouring elements.
FUNCTION u64 tile_start(u32 per_thread) { return (u64)BLOCK_ID * BLOCK_SIZE * per_thread + THREAD_ID; }

// The rest mirrors harness/pattern.hpp.
FUNCTION u32 pattern(u64 index, u32 seed) {
  u32 word = ((u32)index + seed * 0x632BE5ABu + 1u) * 0x9E3779B1u;
  word = (word ^ (word >> 15)) * 0x85EBCA6Bu;
  return word ^ (word >> 13);
}

FUNCTION u32 word_from(u32 hash, u32 lane) { return 0x4B000000u | ((hash * (2 * lane + 1)) >> 10); }
FUNCTION u32 array_word(u64 index, u32 seed) { return word_from(pattern(index / 4, seed), (u32)index % 4); }

FUNCTION u32x4 array_vector(u64 index, u32 seed) {
  const u32 hash = pattern(index, seed);
  return make_u32x4(word_from(hash, 0), word_from(hash, 1), word_from(hash, 2), word_from(hash, 3));
}

FUNCTION u32 sum_of(u32x4 words) { return words.x + words.y + words.z + words.w; }

// The slots stay in cache, so a read kernel writes nothing to memory.
FUNCTION void add_to_checksum(GLOBAL u32* slots, u32 sum) { ATOMIC_ADD(&slots[GLOBAL_ID % 16384], sum); }
