// Streaming kernels. A thread issues LOADS independent 16-byte accesses before it uses any, `rounds` times over.

FUNCTION u32 triad_of(u32 b, u32 c, float scalar) { return bits_of(float_of(b) + scalar * float_of(c)); }

#define STREAM_KERNELS(NAME, LOADS, READ, WRITE)                                                                  \
  KERNEL(stream_read_##NAME, (GLOBAL const u32x4* __restrict__ in, u32 rounds, GLOBAL u32* checksum)) {           \
    u32 sum = 0;                                                                                                  \
    in += tile_start(LOADS * rounds);                                                                             \
    NO_UNROLL for (u32 round = 0; round < rounds; ++round, in += LOADS * BLOCK_SIZE) {                            \
      u32x4 loaded[LOADS];                                                                                        \
      UNROLL for (u32 i = 0; i < LOADS; ++i) loaded[i] = READ(in + i * BLOCK_SIZE);                               \
      UNROLL for (u32 i = 0; i < LOADS; ++i) sum += sum_of(loaded[i]);                                            \
    }                                                                                                             \
    add_to_checksum(checksum, sum);                                                                               \
  }                                                                                                               \
                                                                                                                  \
  KERNEL(stream_write_##NAME, (GLOBAL u32x4* __restrict__ out, u32 rounds, u32 seed)) {                           \
    u64 at = tile_start(LOADS * rounds);                                                                          \
    NO_UNROLL for (u32 round = 0; round < rounds; ++round) {                                                      \
      UNROLL for (u32 i = 0; i < LOADS; ++i, at += BLOCK_SIZE) WRITE(out + at, array_vector(at, seed));           \
    }                                                                                                             \
  }                                                                                                               \
                                                                                                                  \
  KERNEL(stream_copy_##NAME, (GLOBAL u32x4* __restrict__ out, u32 rounds, GLOBAL const u32x4* __restrict__ in)) { \
    u64 at = tile_start(LOADS * rounds);                                                                          \
    NO_UNROLL for (u32 round = 0; round < rounds; ++round, at += LOADS * BLOCK_SIZE) {                            \
      u32x4 loaded[LOADS];                                                                                        \
      UNROLL for (u32 i = 0; i < LOADS; ++i) loaded[i] = READ(in + at + i * BLOCK_SIZE);                          \
      UNROLL for (u32 i = 0; i < LOADS; ++i) WRITE(out + at + i * BLOCK_SIZE, loaded[i]);                         \
    }                                                                                                             \
  }                                                                                                               \
                                                                                                                  \
  KERNEL(stream_triad_##NAME, (GLOBAL u32x4* __restrict__ out, u32 rounds, GLOBAL const u32x4* __restrict__ in_b, \
                               GLOBAL const u32x4* __restrict__ in_c, float scalar)) {                            \
    u64 at = tile_start(LOADS * rounds);                                                                          \
    NO_UNROLL for (u32 round = 0; round < rounds; ++round, at += LOADS * BLOCK_SIZE) {                            \
      u32x4 b[LOADS];                                                                                             \
      u32x4 c[LOADS];                                                                                             \
      UNROLL for (u32 i = 0; i < LOADS; ++i) b[i] = READ(in_b + at + i * BLOCK_SIZE);                             \
      UNROLL for (u32 i = 0; i < LOADS; ++i) c[i] = READ(in_c + at + i * BLOCK_SIZE);                             \
      UNROLL for (u32 i = 0; i < LOADS; ++i) {                                                                    \
        WRITE(out + at + i * BLOCK_SIZE,                                                                          \
              make_u32x4(triad_of(b[i].x, c[i].x, scalar), triad_of(b[i].y, c[i].y, scalar),                      \
                         triad_of(b[i].z, c[i].z, scalar), triad_of(b[i].w, c[i].w, scalar)));                    \
      }                                                                                                           \
    }                                                                                                             \
  }

STREAM_KERNELS(1, 1, LOAD, STORE)
STREAM_KERNELS(2, 2, LOAD, STORE)
STREAM_KERNELS(4, 4, LOAD, STORE)
STREAM_KERNELS(8, 8, LOAD, STORE)

#ifdef LOAD_ONCE
STREAM_KERNELS(1_once, 1, LOAD_ONCE, STORE_ONCE)
STREAM_KERNELS(2_once, 2, LOAD_ONCE, STORE_ONCE)
STREAM_KERNELS(4_once, 4, LOAD_ONCE, STORE_ONCE)
STREAM_KERNELS(8_once, 8, LOAD_ONCE, STORE_ONCE)
#endif

#ifdef DIALECT_OPENCL
// For CPU devices, which want whole cache lines and several streams: each work-item reads four runs of its own.
KERNEL(stream_read_16, (GLOBAL const uint16* in, u32 rounds, GLOBAL u32* checksum)) {
  uint16 sums = 0;
  in += GLOBAL_ID * 4 * rounds;
  for (u32 i = 0; i < rounds; ++i) sums += (in[i] + in[i + rounds]) + (in[i + 2 * rounds] + in[i + 3 * rounds]);
  const uint8 halves = sums.lo + sums.hi;
  add_to_checksum(checksum, sum_of(halves.lo + halves.hi));
}
#endif
