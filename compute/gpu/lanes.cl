// Each work-item stores its lane and how many lanes add up with it. Without sub-groups there is no probe.
#ifdef HAS_SUB_GROUPS
#ifdef cl_khr_subgroups
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#endif

// HWLIMITS_OPENCL_OPTIONS=-DSUB_GROUP_WIDTH=N picks a width where the driver has several.
#ifdef SUB_GROUP_WIDTH
__attribute__((intel_reqd_sub_group_size(SUB_GROUP_WIDTH)))
#endif
KERNEL(lanes_probe, (GLOBAL const u32* ones, GLOBAL u32* lanes, GLOBAL u32* counts)) {
  lanes[THREAD_ID] = get_sub_group_local_id();
  counts[THREAD_ID] = sub_group_reduce_add(ones[THREAD_ID]);
}
#endif
