// Copies the stretch of an array that starts at vector `first`. A thread has only two loads, so that even a small
// job has many threads.
KERNEL(fill_copy, (GLOBAL u32x4* __restrict__ out, GLOBAL const u32x4* __restrict__ in, u64 first, u32 rounds)) {
  u64 at = first + tile_start(2 * rounds);
  NO_UNROLL for (u32 round = 0; round < rounds; ++round, at += 2 * BLOCK_SIZE) {
    const u32x4 one = LOAD(in + at);
    const u32x4 other = LOAD(in + at + BLOCK_SIZE);
    STORE(out + at, one);
    STORE(out + at + BLOCK_SIZE, other);
  }
}
