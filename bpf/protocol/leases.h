// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Leases: loader and helper.
//
// The helper keeps both ends of a socket pair, its control socket. A loader copies the end `control_fd` with
// pidfd_getfd, which takes the right to ptrace the JVM, and sends one end of its own SOCK_SEQPACKET pair through it.
// That pair is the lease. It carries requests one way and notices the other, and ends when it is closed.
//
// Started with the option `wait=NAME`, the helper connects to the abstract SOCK_SEQPACKET socket NAME once it is ready,
// and holds back the JVM's start until that connection is closed, or for HS_START_WAIT_MS.
#pragma once

#include "bpf/protocol/limits.h"

// The helper exports its `struct hs_state` under this name. Any change to what the helper sends or receives needs a
// new number, so that a loader finds only helpers that it understands and loads its own beside any other.
#define HS_STATE_SYMBOL "heapsnoop_state_9"

#define HS_START_WAIT_MS 30000

// Where the helper keeps its watched objects, so that a copy of the heap can be matched with them. All are addresses.
struct hs_watched_table {
    __u64 used;    // of a __u32: no entry from there on is in use
    __u64 states;  // a byte for each entry, which is `watched_state` while it is watched
    __u64 places;  // for each, a weak JNI handle and, where that is null, the object's address
    __u64 ids;     // `id_stride` bytes apart
    __u32 id_stride;
    __u32 watched_state;
    __u64 z_tables;    // of a vmstructs::ZTables on generational ZGC, where an object with no handle is in `z_followed`
    __u64 z_followed;  // a vmstructs::ZFollowed for each entry
};

struct hs_state {
    __s32 control_fd;  // -1 until the helper is ready
    __u32 leases;
    __u32 jvm_interval_bytes;  // 0 while the helper does not sample; at this offset in every version
    __u32 watched;
    __u64 class_epoch_address;  // of a __u64 that changes before the memory of an unloaded class is reused
    __u64 class_epoch_slack;    // by how much it can rise before that
    __u64 heap_used_bytes;
    __u64 heap_committed_bytes;
    __u64 ended_threads_bytes;  // what threads that ended during leases had allocated
    __u64 gc_callback_ns;       // the helper's own work in pauses: the sum, and the number of pauses
    __u64 gc_callbacks;
    __u64 copied_stacks;         // of samples that waited for the probe
    __u64 unconfirmed;           // bits of hs_need
    __u64 control_cookie;        // SO_COOKIE of `control_fd`, which the application may have closed and reused
    __u64 misses_out_of_memory;  // while it samples: 1 if it cannot hear of OutOfMemoryErrors without the JVM printing
    __u64 heap_after_collection_bytes;  // in use just after a recent one; 0 until one has run while it samples
    __u64 off_heap_watched;
    __u64 thread_stack_bytes;  // the mean of the threads that have started while malloc was redirected
    __u64 id_at_dlclose;       // a sample with a lower id may have frames of a library that is gone
    struct hs_watched_table watched_table;
};

// What the helper needs to know of a JVM, and has to confirm before it relies on it.
enum hs_need {
    HS_NEED_HANDLES = 1 << 0,  // without these two it does not sample
    HS_NEED_FLAGS = 1 << 1,
    HS_NEED_PERF_COUNTERS = 1 << 2,
    HS_NEED_THREAD_LIST = 1 << 3,
    HS_NEED_THREAD_COUNTERS = 1 << 4,
    HS_NEED_THREAD_ANCHOR = 1 << 5,
    HS_NEED_SPACES = 1 << 6,  // on generational ZGC a collection can still disprove it
};

enum hs_want {
    HS_WANT_SAMPLES = 1 << 0,
    HS_WANT_LIVE = 1 << 1,
    HS_WANT_JVMTI_STACKS = 1 << 2,
    HS_WANT_PERF_MAP = 1 << 3,
    HS_WANT_GC_AT_EXIT = 1 << 4,
    HS_WANT_JITDUMP = 1 << 5,
    HS_WANT_NATIVE = 1 << 6,
    HS_WANT_HANDLES = 1 << 7,               // on generational ZGC, if HS_NEED_SPACES is unconfirmed
    HS_WANT_VIRTUAL_JVMTI_STACKS = 1 << 8,  // also where the programs could walk them
};

enum hs_action {
    HS_ACTION_HOLD,      // set what this lease wants
    HS_ACTION_DRAIN,     // fire the probes for all that is known so far
    HS_ACTION_FORCE_GC,  // collect, then drain
    HS_ACTION_RESYNC,    // list the watched set, and announce JVMTI frames anew
};

struct hs_request {
    __u32 action;
    __u32 wants;
    __u32 interval_bytes;
    __u32 max_watched;
    __u32 max_events_per_sample;        // bounds the cost of correcting the JVM's bias; 0 puts accuracy first
    __u32 off_heap_interval_bytes;      // 0 leaves malloc and mmap alone
    __u32 off_heap_samples_per_second;  // beyond this rate, blocks of like size are sampled more coarsely
    __u64 heap_start, heap_end;         // what the JVM maps in this range is not off the heap
};

enum hs_notice_kind {
    HS_NOTICE_DONE,     // answers a request
    HS_NOTICE_EXITING,  // the JVM waits until this lease is closed, or for HS_EXIT_WAIT_MS
    HS_NOTICE_OUT_OF_MEMORY,
};

#define HS_EXIT_WAIT_MS 1000

enum hs_status {
    HS_OK,
    HS_SAMPLER_TAKEN,
    HS_JVMTI_REFUSED,
    HS_GC_REFUSED,
    HS_PERF_MAP_FAILED,
    HS_TOO_MANY_LEASES,
    HS_UNKNOWN_JVM,
    HS_DRAWS_UNPROVED,
    HS_MALLOC_NOT_REDIRECTED,
};

struct hs_notice {
    __u64 time_ns;  // for an answer, when the request arrived
    __u32 kind;
    __u32 status;
    __u32 action;    // the one answered
    __u32 sequence;  // of the next batch or collection when the request arrived
    char text[104];
};
