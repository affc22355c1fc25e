// Each thread stores its lane and how many lanes vote with it. The ballot keeps all 64 bits.
KERNEL(lanes_probe, (const u32* ones, u32* lanes, u32* counts)) {
  lanes[THREAD_ID] = __lane_id();
  counts[THREAD_ID] = __popcll(__ballot(ones[THREAD_ID] != 0));
}
