// Warp-wide matrix instructions: each warp adds A (16 x K) times B (K x 8) to four accumulators, over and over.
// Both operands hold FP16 with K running fastest, so one word is a pair along K.

#define MMA_KERNEL(K, ACCUMULATE)                                                                   \
  KERNEL(mma_k##K, (const u32* a_words, const u32* b_words, u32 steps, int* totals, u64* stamps)) { \
    START_CLOCK();                                                                                  \
    const u32 at = THREAD_ID % 32 / 4 * (K / 2) + THREAD_ID % 4;                                    \
    [[maybe_unused]] u32 a[K / 4];                                                                  \
    [[maybe_unused]] u32 b[K / 8];                                                                  \
    UNROLL for (u32 i = 0; i < K / 4; ++i) a[i] = a_words[at + i % 2 * 8 * (K / 2) + i / 2 * 4];    \
    UNROLL for (u32 i = 0; i < K / 8; ++i) b[i] = b_words[at + i * 4];                              \
    float d[4][4] = {};                                                                             \
    NO_UNROLL for (u32 step = 0; step < steps; step += 16) {                                        \
      UNROLL for (u32 i = 0; i < 16 * 4; ++i) ACCUMULATE(d[i % 4]);                                 \
    }                                                                                               \
    int total = 0;                                                                                  \
    UNROLL for (u32 i = 0; i < 16; ++i) total += (int)d[i / 4][i % 4];                              \
    totals[GLOBAL_ID] = total;                                                                      \
    STOP_CLOCK(stamps);                                                                             \
  }

#define ACCUMULATE_K8(d)                                                                                       \
  asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};" \
               : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])                                                \
               : "r"(a[0]), "r"(a[1]), "r"(b[0]))

#if __CUDA_ARCH__ >= 800
#define ACCUMULATE_K16(d)                                                                                       \
  asm volatile(                                                                                                 \
      "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};" \
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])                                                          \
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))
#else
#define ACCUMULATE_K16(d) __trap()
#endif

MMA_KERNEL(8, ACCUMULATE_K8)
MMA_KERNEL(16, ACCUMULATE_K16)
