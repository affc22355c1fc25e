// Hopper's warp-group matrix instruction, the only way to its full rate: four warps add A (64 x 16, in registers)
// times B (16 x 128, in shared memory) to their accumulators. Built for sm_90a alone.

#define EIGHT(d, i)                                                                                           \
  "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3]), "+f"(d[i + 4]), "+f"(d[i + 5]), "+f"(d[i + 6]), \
      "+f"(d[i + 7])

FUNCTION void accumulate(float (&d)[64], const u32 (&a)[4], u64 b_descriptor) {
  asm volatile(
      "wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 "
      "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,"
      "%29,%30,%31,%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47,%48,%49,%50,%51,%52,%53,%54,%55,"
      "%56,%57,%58,%59,%60,%61,%62,%63}, {%64,%65,%66,%67}, %68, 1, 1, 1, 0;"
      : EIGHT(d, 0), EIGHT(d, 8), EIGHT(d, 16), EIGHT(d, 24), EIGHT(d, 32), EIGHT(d, 40), EIGHT(d, 48), EIGHT(d, 56)
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b_descriptor));
}

KERNEL(wgmma_n128, (const u32* a_words, const u32* b_words, u32 steps, int* totals, u64* stamps)) {
  START_CLOCK();
  // B is stored as 128-byte cores of 8 columns by 8 of K. Neighbours along K lie 128 bytes apart, along N 256.
  __shared__ __align__(128) u32 b[128 * 8];
  for (u32 i = THREAD_ID; i < 128 * 8; i += BLOCK_SIZE) {
    const u32 column = i / 8;
    const u32 pair = i % 8;
    b[column / 8 * 64 + pair / 4 * 32 + column % 8 * 4 + pair % 4] = b_words[i];
  }
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  BARRIER();
  const u64 b_descriptor = (__cvta_generic_to_shared(b) & 0x3FFFF) / 16 | u64(128 / 16) << 16 | u64(256 / 16) << 32;

  const u32 row = THREAD_ID % 128 / 32 * 16 + THREAD_ID % 32 / 4;
  u32 a[4];
  UNROLL for (u32 i = 0; i < 4; ++i) a[i] = a_words[(row + i % 2 * 8) * 8 + i / 2 * 4 + THREAD_ID % 4];

  float d[64] = {};
  NO_UNROLL for (u32 step = 0; step < steps; step += 16) {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
    UNROLL for (u32 i = 0; i < 16; ++i) accumulate(d, a, b_descriptor);
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
    asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
  }
  int total = 0;
  UNROLL for (u32 i = 0; i < 64; ++i) {
    // Keeps the compiler from reading an accumulator before the wait.
    asm volatile("" : "+f"(d[i])::"memory");
    total += (int)d[i];
  }
  totals[GLOBAL_ID] = total;
  STOP_CLOCK(stamps);
}
