// Each thread has four 16-byte accesses in flight, `rounds` times over.

KERNEL(inplace_read, (GLOBAL const u32x4* __restrict__ in, u32 rounds, GLOBAL u32* checksum)) {
  u32 sum = 0;
  in += tile_start(4 * rounds);
  NO_UNROLL for (u32 round = 0; round < rounds; ++round, in += 4 * BLOCK_SIZE) {
    UNROLL for (u32 i = 0; i < 4; ++i) sum += sum_of(LOAD(in + i * BLOCK_SIZE));
  }
  add_to_checksum(checksum, sum);
}

KERNEL(inplace_write, (GLOBAL u32x4* __restrict__ out, u32 rounds, u32 seed)) {
  u64 at = tile_start(4 * rounds);
  for (u32 i = 0; i < 4 * rounds; ++i, at += BLOCK_SIZE) STORE(out + at, array_vector(at, seed));
}
