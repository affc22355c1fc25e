// The burn-in's pattern, which uses all 32 bits of a word. `flip` is 0, or all ones for its complement.

KERNEL(cells_fill, (GLOBAL u32 * words, u32 per_thread, u32 seed, u32 flip)) {
  u64 at = tile_start(per_thread);
  for (u32 i = 0; i < per_thread; ++i, at += BLOCK_SIZE) STORE(words + at, pattern(at, seed) ^ flip);
}

// Counts the right words, not the wrong ones, so that a check which did not run cannot pass.
KERNEL(cells_check, (GLOBAL const u32* words, u32 per_thread, u32 seed, u32 flip, GLOBAL u32* checksum)) {
  u32 right = 0;
  u64 at = tile_start(per_thread);
  for (u32 i = 0; i < per_thread; ++i, at += BLOCK_SIZE)
    right += LOAD(words + at) == (pattern(at, seed) ^ flip) ? 1 : 0;
  add_to_checksum(checksum, right);
}
