// Each thread takes one of two equally long arms, by its flag. They use different instructions and loop shapes,
// so that no compiler can merge them, and eight chains each, so that one arm's latency cannot hide the other.
KERNEL(diverge_arms, (GLOBAL const u32* flags, u32 steps, float factor, float term, GLOBAL float* results)) {
  float x[8];
  UNROLL for (u32 i = 0; i < 8; ++i) x[i] = (float)(THREAD_ID % 4 + i);
  if (flags[THREAD_ID] != 0) {
    NO_UNROLL for (u32 step = 0; step < steps; step += 16) {
      UNROLL for (u32 i = 0; i < 16 * 8; ++i) x[i % 8] = MULTIPLY_ADD(x[i % 8], factor, term);
    }
  } else {
    NO_UNROLL for (u32 left = steps; left != 0; left -= 32) {
      UNROLL for (u32 i = 0; i < 32 * 8; ++i) x[i % 8] -= term;
    }
  }
  float sum = 0;
  UNROLL for (u32 i = 0; i < 8; ++i) sum += x[i];
  results[GLOBAL_ID] = sum;
}
