// Keeps a thread busy for a time set by `steps` without touching memory. Each block stores its result, and when
// it started and ended.
KERNEL(spin_steps, (u32 steps, u32 factor, u32 slot, GLOBAL u64* records)) {
  const u64 started = nanosecond_count();
  u32 value = 1;
  for (u32 i = 0; i < steps; ++i) value = (value ^ (value >> 7)) * factor + 1;
  if (THREAD_ID == 0) {
    GLOBAL u64* record = records + 3 * (slot + BLOCK_ID);
    record[0] = value;
    record[1] = started;
    record[2] = nanosecond_count();
  }
}
