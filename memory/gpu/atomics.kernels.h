// The threads share `mask` + 1 counters, neighbours taking neighbouring ones. The mask is known only at run time,
// so the compiler cannot join a warp's additions into one.
KERNEL(atomics_add, (GLOBAL u32 * counters, u32 mask, u32 rounds)) {
  GLOBAL u32* counter = counters + ((u32)GLOBAL_ID & mask);
  NO_UNROLL for (u32 round = 0; round < rounds; ++round) ATOMIC_ADD(counter, round + 1);
}
