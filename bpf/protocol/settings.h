// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Settings: loader to eBPF.
#pragma once

#include "bpf/protocol/code_cache.h"

#define HS_MAX_JVMS 256
#define HS_LIVE_ENTRIES (2 * HS_MAX_WATCHED)
#define HS_SPARE_SCRATCH 64  // beyond one for each CPU, for programs that were preempted

enum hs_stack_mode { HS_STACKS_AUTO, HS_STACKS_JVMTI, HS_STACKS_VERIFY };

enum hs_probe { HS_PROBE_ALLOC, HS_PROBE_FRAME, HS_PROBE_PAUSE, HS_PROBE_GC, HS_PROBE_BATCH };

// One per traced JVM, in the map `jvms`. A probe's cookie is its hs_probe << 32 | the index there.
struct hs_jvm {
    __u64 ring_share_bytes;  // how much of the ring this JVM may fill between two reads
    __u64 salt;              // part of every key; a new salt makes the programs send all stacks and texts again
    __u64 interval_bytes;
    __u64 off_heap_interval_bytes;  // 0 for no such samples
    __u32 session;                  // tells this JVM's records from those of an earlier one at the same index
    __u32 live_offset;              // where its watch slots start in the map of live objects
    __u32 stacks_per_wakeup;  // so many new stacks wake the loader, since their frames must be read before they unload
    __u32 stack_mode;
    __u32 virtual_stack_mode;  // for HS_VIRTUAL_ON_STACK
    __u32 wants_live;
    __u32 wants_native;
    __u32 wants_all_changes;  // it follows objects that another consumer sampled
    struct hs_layout layout;

    // Written by the programs.
    __u32 new_stacks;  // the loader clears these three before it reads the ring
    __u32 has_woken_loader;
    __u64 unread_bytes;
    __u64 thinned_samples;
    __u64 lost_samples;
    __u64 lost_bytes;
};

// In the map `exits`, at the JVM's index.
struct hs_exit {
    __u32 seen;
    __u32 status;  // as from wait(2)
    __u32 oom_killed;

    // How the program knows the JVM where the kernel has no task storage. The loader sets all but the last.
    __u32 ns_pid;
    __u64 ns_device, ns_inode;  // of the JVM's pid namespace
    __u64 start_time;           // tells it from a later process with the same pid
};
