// AMD's matrix instructions: each wavefront adds A (16 x 16) times B (16 x 16) to four accumulators. Both operands
// hold FP16 with K running fastest. The accumulators start apart, or the compiler would merge them.

typedef _Float16 f16x4 __attribute__((ext_vector_type(4)));
typedef _Float16 f16x16 __attribute__((ext_vector_type(16)));
typedef float f32x4 __attribute__((ext_vector_type(4)));
typedef float f32x8 __attribute__((ext_vector_type(8)));

#if defined(__gfx908__) || defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx950__)
typedef f16x4 Operand;
typedef f32x4 Accumulator;
#define OPERAND_INDEX (THREAD_ID % 16 * 4 + THREAD_ID % 64 / 16)
#define ACCUMULATE(a, b, d) __builtin_amdgcn_mfma_f32_16x16x16f16(a, b, d, 0, 0, 0)
#else
typedef f16x16 Operand;
typedef f32x8 Accumulator;
#define OPERAND_INDEX (THREAD_ID % 16)
#if defined(__gfx1100__) || defined(__gfx1101__)
#define ACCUMULATE(a, b, d) __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(a, b, d)
#else
#define ACCUMULATE(a, b, d) ((void)a, (void)b, __builtin_trap(), d)
#endif
#endif

KERNEL(amdmatrix_16, (const void* a_matrix, const void* b_matrix, u32 steps, int* totals, u64*)) {
  const Operand a = ((const Operand*)a_matrix)[OPERAND_INDEX];
  const Operand b = ((const Operand*)b_matrix)[OPERAND_INDEX];
  Accumulator d[4];
  UNROLL for (u32 i = 0; i < 4; ++i) d[i] = (Accumulator)(float)i;
  NO_UNROLL for (u32 step = 0; step < steps; step += 16) {
    UNROLL for (u32 i = 0; i < 16 * 4; ++i) d[i % 4] = ACCUMULATE(a, b, d[i % 4]);
  }
  int total = 0;
  UNROLL for (u32 i = 0; i < 4; ++i) {
    UNROLL for (u32 j = 0; j < sizeof(Accumulator) / 4; ++j) total += (int)d[i][j] - (int)i;
  }
  totals[GLOBAL_ID] = total;
}
