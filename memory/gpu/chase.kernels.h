// A chain has one 8-byte link at the start of each 128-byte node. `order` lists the nodes as the chain visits them.

KERNEL(chase_link, (GLOBAL u64 * chain, GLOBAL const u32* order, u32 nodes)) {
  const u64 at = GLOBAL_ID;
  if (at < nodes) chain[(u64)order[at] * 16] = CHAIN_ORIGIN(chain) + (u64)order[(at + 1) % nodes] * 128;
}

// One block loads every node in the chain's order. That leaves the caches as a lap would, hundreds of times sooner.
KERNEL(chase_warm, (GLOBAL const u64* chain, GLOBAL const u32* order, u32 first, u32 end, GLOBAL u32* checksum)) {
  u32 sum = 0;
  for (u32 at = first + THREAD_ID; at < end; at += BLOCK_SIZE) {
    sum += (u32)((chain[(u64)order[at] * 16] - CHAIN_ORIGIN(chain)) / 128);
  }
  add_to_checksum(checksum, sum);
}

// Follows the chain from where the last launch stopped.
KERNEL(chase_follow, (GLOBAL const u64* chain, u32 hops, GLOBAL u64* position, GLOBAL u64* stamps)) {
  START_CLOCK();
  // Adding the thread's number, which is 0, keeps AMD's compiler from choosing the scalar cache.
  u64 link = CHAIN_ORIGIN(chain) + *position + THREAD_ID;
  NO_UNROLL for (u32 done = 0; done < hops; done += 32) {
    UNROLL for (u32 i = 0; i < 32; ++i) link = CHAIN_FOLLOW(chain, link);
  }
  *position = link - CHAIN_ORIGIN(chain);
  STOP_CLOCK(stamps);
}
