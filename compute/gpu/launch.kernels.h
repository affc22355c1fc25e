KERNEL(launch_empty, (void)) {}

// The empty kernel's twin, which proves that as many launches ran as were timed.
KERNEL(launch_count, (GLOBAL u32 * count)) { *count += 1; }
