// Block after block reads the tiles of a small array in turn, so all of it stays in L2.
KERNEL(onchip_l2, (GLOBAL const u32x4* in, u32 rounds, u32 tiles, GLOBAL u32* checksum)) {
  u32 sum = 0;
  in += (BLOCK_ID % tiles) * BLOCK_SIZE * 4 * rounds + THREAD_ID;
  NO_UNROLL for (u32 round = 0; round < rounds; ++round, in += 4 * BLOCK_SIZE) {
    u32x4 loaded[4];
    LOAD_4_PAST_L1(loaded, in);
    UNROLL for (u32 i = 0; i < 4; ++i) sum += sum_of(loaded[i]);
  }
  add_to_checksum(checksum, sum);
}

// Each block reads a tile of its own over and over, so no read can be merged with another's. `rounds` is a power of
// two.
KERNEL(onchip_l2_disjoint, (GLOBAL const u32x4* in, u32 rounds, u32 steps, GLOBAL u32* checksum)) {
  u32 sum = 0;
  in += tile_start(4 * rounds);
  NO_UNROLL for (u32 step = 0; step < steps; ++step) {
    u32x4 loaded[4];
    LOAD_4_PAST_L1(loaded, in + (step & (rounds - 1)) * 4 * BLOCK_SIZE);
    UNROLL for (u32 i = 0; i < 4; ++i) sum += sum_of(loaded[i]);
  }
  add_to_checksum(checksum, sum);
}

// Every block reads the same 8 KiB, which fit in any unit's L1. As below, no load can be hoisted, and each warp's
// starts on a line.
KERNEL(onchip_l1,
       (u32 stride, u32 step, u32 rounds, GLOBAL u32* checksum, GLOBAL const u32x4* __restrict__ table)) {
  u32 sum = 0;
  NO_UNROLL for (u32 round = 0; round < rounds; ++round) {
    const u32 first = THREAD_ID % 64 * stride + round * step % 4 * 64;
    UNROLL for (u32 i = 0; i < 16; ++i) sum += sum_of(LOAD(table + first + 16 * i));
  }
  add_to_checksum(checksum, sum);
}

// Lane l reads element l * stride of a table in shared memory, plus an amount that is the same for all lanes.
// That amount changes with a run-time `step`, so no load can be hoisted out of the loop.
#define SHARED_KERNEL(name, Element, SPAN, MAKE, SUM)                                   \
  KERNEL(name, (u32 stride, u32 step, u32 rounds, GLOBAL u32 * checksum)) {             \
    SHARED Element table[SPAN + 16 * 32];                                               \
    for (u32 i = THREAD_ID; i < SPAN + 16 * 32; i += BLOCK_SIZE) table[i] = MAKE(i, 1); \
    BARRIER();                                                                          \
    u32 sum = 0;                                                                        \
    NO_UNROLL for (u32 round = 0; round < rounds; ++round) {                            \
      const u32 first = (THREAD_ID % 64 * stride + round * step % 64) % SPAN;           \
      UNROLL for (u32 i = 0; i < 16; ++i) sum += SUM(LOAD(&table[first + 32 * i]));     \
    }                                                                                   \
    add_to_checksum(checksum, sum);                                                     \
  }

SHARED_KERNEL(onchip_shared_16, u32x4, 128, array_vector, sum_of)
SHARED_KERNEL(onchip_shared_4, u32, 2048, array_word, (u32))
