// Each thread stores its lane and how many lanes are active with it, as the hardware tells them. warpSize is a
// compile-time constant, and __ballot_sync needs the answer as its mask.
KERNEL(lanes_probe, (const u32* ones, u32* lanes, u32* counts)) {
  u32 lane;
  asm volatile("mov.u32 %0, %%laneid;" : "=r"(lane));
  lanes[THREAD_ID] = lane;
  counts[THREAD_ID] = __popc(__activemask()) * ones[THREAD_ID];
}
