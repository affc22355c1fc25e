// Reads 16 floats a thread at a time, gives each `steps` multiply-adds and writes them out. Each step adds 1 to the
// float and so to its bits.
KERNEL(trip_map, (GLOBAL const float* __restrict__ in, GLOBAL float* __restrict__ out, u32 rounds, u32 steps,
                  float factor, float term)) {
  u64 at = tile_start(16 * rounds);
  NO_UNROLL for (u32 round = 0; round < rounds; ++round, at += 16 * BLOCK_SIZE) {
    float x[16];
    UNROLL for (u32 i = 0; i < 16; ++i) x[i] = LOAD(in + at + i * BLOCK_SIZE);
    NO_UNROLL for (u32 step = 0; step < steps; step += 2) {
      UNROLL for (u32 i = 0; i < 32; ++i) x[i % 16] = MULTIPLY_ADD(x[i % 16], factor, term);
    }
    UNROLL for (u32 i = 0; i < 16; ++i) STORE(out + at + i * BLOCK_SIZE, x[i]);
  }
}
