// Fills and checks arrays one word at a time, sharing no code with the kernels under test.

KERNEL(array_fill, (GLOBAL u32 * words, u64 count, u32 per_thread, u32 seed)) {
  u64 at = tile_start(per_thread);
  for (u32 i = 0; i < per_thread && at < count; ++i, at += BLOCK_SIZE) words[at] = array_word(at, seed);
}

// Counts the right words, not the wrong ones, so that a check which did not run cannot pass.
KERNEL(array_check, (GLOBAL const u32* words, u64 count, u32 stride, u32 offset, u32 per_thread, u32 seed,
                     u32 less_seed, GLOBAL u32* totals)) {
  u32 right = 0;
  u32 sum = 0;
  u64 at = tile_start(per_thread);
  for (u32 i = 0; i < per_thread && at < count; ++i, at += BLOCK_SIZE) {
    const u64 index = offset + at * stride;
    u32 expected = array_word(index, seed);
    if (less_seed != 0) expected = bits_of(float_of(expected) - float_of(array_word(index, less_seed)));
    right += words[index] == expected ? 1 : 0;
    sum += expected;
  }
  ATOMIC_ADD(&totals[0], right);
  ATOMIC_ADD(&totals[1], sum);
}
